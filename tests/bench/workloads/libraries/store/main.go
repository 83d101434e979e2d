// A key-value store in a mapped file.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"pinned/sample"
)

func main() {
	directory := sample.Must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(directory)
	db := sample.Must(bbolt.Open(filepath.Join(directory, "db"), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true}))
	defer db.Close()
	name, found := []byte("words"), 0
	for range 40 {
		sample.Check(db.Update(func(tx *bbolt.Tx) error {
			bucket := sample.Must(tx.CreateBucketIfNotExists(name))
			for range 2500 {
				sample.Check(bucket.Put([]byte(sample.Word()), []byte(sample.Sentence())))
			}
			return nil
		}))
		sample.Check(db.View(func(tx *bbolt.Tx) error {
			bucket := tx.Bucket(name)
			for range 15000 {
				found += len(bucket.Get([]byte(sample.Word())))
			}
			return bucket.ForEach(func(key, _ []byte) error { found += len(key); return nil })
		}))
	}
	fmt.Println(found)
}

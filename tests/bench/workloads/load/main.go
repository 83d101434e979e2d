// Command load puts a JSON service under load on loopback. `load serve` is the service, and `load SERVER` starts
// that program and prints its requests per second, its 99th percentile in microseconds and its peak memory in KiB.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

const clients, requestsPerClient = 16, 1500

type Order struct {
	Customer string
	Lines    []Line
	Total    float64
}

type Line struct {
	Item     string
	Quantity int
	Price    float64
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func serve() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	fmt.Println("http://" + listener.Addr().String())
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var order Order
		check(json.NewDecoder(r.Body).Decode(&order))
		for _, line := range order.Lines {
			order.Total += float64(line.Quantity) * line.Price
		}
		check(json.NewEncoder(w).Encode(order))
	}))
	io.Copy(io.Discard, os.Stdin)
}

func main() {
	if os.Args[1] == "serve" {
		serve()
		return
	}
	server := exec.Command(os.Args[1], "serve")
	stop, err := server.StdinPipe()
	check(err)
	output, err := server.StdoutPipe()
	check(err)
	check(server.Start())
	url, _, err := bufio.NewReader(output).ReadLine()
	check(err)

	order := Order{Customer: "Customer 1"}
	for i := range 20 {
		order.Lines = append(order.Lines, Line{fmt.Sprint("item ", i), i, 1.25 * float64(i)})
	}
	body, err := json.Marshal(order)
	check(err)
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: 10 * time.Second}
	latencies := make([]time.Duration, clients*requestsPerClient)
	var group sync.WaitGroup
	start := time.Now()
	for mine := range slices.Chunk(latencies, requestsPerClient) {
		group.Go(func() {
			for i := range mine {
				sent := time.Now()
				response, err := client.Post(string(url), "application/json", bytes.NewReader(body))
				check(err)
				io.Copy(io.Discard, response.Body)
				response.Body.Close()
				mine[i] = time.Since(sent)
			}
		})
	}
	group.Wait()
	elapsed := time.Since(start)
	check(stop.Close())
	check(server.Wait())
	slices.Sort(latencies)
	peak := server.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	fmt.Println(int(float64(len(latencies))/elapsed.Seconds()), latencies[len(latencies)*99/100].Microseconds(), peak)
}

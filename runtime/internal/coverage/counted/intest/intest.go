// Package intest has package testing report coverage, with that of any copy of the test binary that a test starts.
package intest

import (
	"internal/coverage/cfile"
	"internal/coverage/counted"
	"testing/internal/testdeps"
)

func Start(mode, description string, packages []counted.Package) {
	counted.Register(mode, packages)
	cfile.InitHook(true)
	testdeps.CoverMode, testdeps.Covered = mode, description
	for _, p := range packages {
		testdeps.CoverSelectedPackages = append(testdeps.CoverSelectedPackages, p.Path)
	}
	testdeps.CoverProcessTestDirFunc = cfile.ProcessCoverTestDir
	testdeps.CoverSnapshotFunc = cfile.Snapshot
	testdeps.CoverMarkProfileEmittedFunc = cfile.MarkProfileEmitted
}

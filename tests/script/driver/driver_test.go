// This file joins the tests of the installed cmd/go through an overlay, to use their script engine, module proxy and
// checksum database. It runs one script, in which `go` is the compiler that SUITE_GANTRY names, or else gc.

package main_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"internal/txtar"
	"log"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"cmd/go/internal/vcweb/vcstest"
	"cmd/internal/script"
)

// A script's `go` is this executable. It gives each command line to gantry, and acts as gc's go command on one that
// gantry sends back unchanged, as it does with `go list`.
func init() {
	gantry := os.Getenv("SUITE_GANTRY")
	if gantry == "" || os.Getenv("CMDGO_TEST_RUN_MAIN") == "" {
		return
	}
	line := fmt.Sprintf("%q", os.Args[1:])
	if os.Getenv("SUITE_GIVEN_TO_GANTRY") == line {
		os.Unsetenv("SUITE_GIVEN_TO_GANTRY")
		return
	}
	os.Setenv("SUITE_GIVEN_TO_GANTRY", line)
	// A script that moves GOCACHE into its own directory wants an empty cache, or one that it may clean.
	if cache := os.Getenv("GOCACHE"); strings.HasPrefix(cache, os.Getenv("WORK")+"/") {
		os.Setenv("GANTRY_CACHE", filepath.Join(cache, "gantry"))
	}
	log.Fatal(syscall.Exec(gantry, os.Args, os.Environ()))
}

var errSkip = errors.New("the script skips itself")

// TestOneScript prints the log of the script SUITE_SCRIPT, and then a line with its ending.
func TestOneScript(t *testing.T) {
	archive, err := txtar.ParseFile(os.Getenv("SUITE_SCRIPT"))
	check(t, err)
	state := newScriptState(t)
	check(t, state.ExtractFiles(archive))

	engine := script.Engine{Cmds: scriptCommands(syscall.SIGKILL, time.Second), Conds: scriptConditions(t)}
	engine.Conds["net"] = script.PrefixCondition("", func(*script.State, string) (bool, error) { return false, nil })
	engine.Cmds["skip"] = script.Command(script.CmdUsage{}, func(*script.State, ...string) (script.WaitFunc, error) {
		return nil, errSkip
	})
	err = engine.Execute(state, "script", bufio.NewReader(bytes.NewReader(archive.Comment)), os.Stdout)
	err = errors.Join(err, state.CloseAndWait(os.Stdout))
	if err != nil {
		fmt.Println(err)
	}
	fmt.Printf("\nscript ending: %s\n", ending(err))
}

func newScriptState(t *testing.T) *script.State {
	StartProxy()
	repositories, err := vcstest.NewServer()
	check(t, err)
	t.Cleanup(func() { repositories.Close() })
	certificate, err := repositories.WriteCertificateFile()
	check(t, err)
	extraEnvKeys = append(extraEnvKeys, "SUITE_GANTRY", "GANTRY_CACHE", "GANTRY_HANDOVER")
	environment, err := scriptEnv(repositories, certificate)
	check(t, err)

	limit, err := time.ParseDuration(os.Getenv("SUITE_TIMEOUT"))
	check(t, err)
	ctx, cancel := context.WithTimeout(tbContext(t.Context(), t), limit)
	t.Cleanup(cancel)
	work, err := os.MkdirTemp(testTmpDir, "work")
	check(t, err)
	state, err := script.NewState(ctx, work, environment)
	check(t, err)
	initScriptDirs(t, state)
	// Scripts give $devnull as an output, and a faulty build might replace the device.
	check(t, state.Setenv("devnull", filepath.Join(work, "devnull")))
	return state
}

func ending(err error) string {
	command, isCommand := errors.AsType[*script.CommandError](err)
	switch {
	case err == nil:
		return "passed"
	case errors.Is(err, errSkip):
		return "skipped"
	case !isCommand || command.Op == "go" || command.Op == "exec" || command.Op == "wait":
		return "status"
	default:
		return "output"
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

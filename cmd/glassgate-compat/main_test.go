package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"glassgate-compat": main})
}

func TestScripts(t *testing.T) {
	page, err := os.ReadFile("../../docs/writing-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"exits":    exits,
		"examples": func(ts *testscript.TestScript, _ bool, _ []string) { examples(ts, string(page)) },
	}})
}

// exits runs glassgate-compat with all arguments but the first, which is the exit code it wants.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("glassgate-compat", args[1:]...)
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

var (
	exampleFile    = regexp.MustCompile("(?s)`([\\w/.]+)`:\n\n```\\w+\n(.*?)```")
	exampleSession = regexp.MustCompile("(?s)```console\n\\$ glassgate-compat (.*?)\n(.*?)```")
)

// examples writes the files that a page shows, runs its console sessions, and compares their output.
func examples(ts *testscript.TestScript, page string) {
	for _, file := range exampleFile.FindAllStringSubmatch(page, -1) {
		path := ts.MkAbs(file[1])
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o750))
		ts.Check(os.WriteFile(path, []byte(file[2]), 0o600))
	}
	sessions := exampleSession.FindAllStringSubmatch(page, -1)
	if len(sessions) == 0 {
		ts.Fatalf("the page has no examples")
	}
	for _, session := range sessions {
		_ = ts.Exec("glassgate-compat", strings.Fields(session[1])...) // the output tells
		if got := ts.ReadFile("stdout"); got != session[2] {
			ts.Fatalf("%s printed\n%s\nbut the page says\n%s", session[1], got, session[2])
		}
	}
}

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

// asPlayground makes the test binary act as the command, which then starts itself again to serve.
const asPlayground = "GLASSGATE_TEST_AS_PLAYGROUND"

func TestMain(m *testing.M) {
	if os.Getenv(asPlayground) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// user runs the command with a temporary folder of its own, by which its processes and files can be found.
type user struct {
	t   *testing.T
	tmp string
}

func newUser(t *testing.T) user {
	t.Helper()
	// Not t.TempDir: Gitea's user must be able to enter it, and a socket's path must be short.
	tmp, err := os.MkdirTemp("", "play")
	harness.Must(t, errors.Join(err, os.Chmod(tmp, 0o755)))
	t.Cleanup(func() { _ = os.RemoveAll(tmp) })
	return user{t, tmp}
}

func (u user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	harness.Must(u.t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), asPlayground+"=1", "TMPDIR="+u.tmp)
	return cmd
}

func (u user) run(args ...string) harness.Result {
	u.t.Helper()
	return harness.Run(u.t, u.command(args...))
}

// up starts a playground, and returns its folder.
func (u user) up(flags ...string) string {
	u.t.Helper()
	dir := filepath.Join(u.t.TempDir(), "a playground")
	u.t.Cleanup(func() { u.run("down", "--dir", dir) })
	u.run(append([]string{"up", "--dir", dir}, flags...)...).OK("The playground is up")
	return dir
}

// shell runs a script as someone who has sourced the playground's env.
func (u user) shell(dir, script string) harness.Result {
	u.t.Helper()
	cmd := exec.Command("sh", "-ec", ". ./env\n"+script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+u.t.TempDir())
	return harness.Run(u.t, cmd)
}

func (u user) hasNoProcesses() {
	u.t.Helper()
	harness.Eventually(u.t, func() error {
		for line := range strings.Lines(harness.Run(u.t, exec.Command("ps", "axww", "-o", "args")).OK().Stdout) {
			if strings.Contains(line, u.tmp) {
				return fmt.Errorf("still running: %s", line)
			}
		}
		return nil
	})
}

func (u user) leftNothing() {
	u.t.Helper()
	u.hasNoProcesses()
	if entries, _ := os.ReadDir(u.tmp); len(entries) > 0 {
		u.t.Errorf("left behind: %v", entries)
	}
}

func TestDemo(t *testing.T) {
	u := newUser(t)
	u.run("demo").OK("is managed by Git", "deployment.apps/checkout scaled", "spec.replicas", "Passed", "BLOCK data-loss")
	u.leftNothing()
}

func TestCtrlCStopsEverything(t *testing.T) {
	u := newUser(t)
	cmd := u.command("demo")
	stdout, err := cmd.StdoutPipe()
	harness.Must(t, errors.Join(err, cmd.Start()))
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "installing glassgate") {
			harness.Must(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	if cmd.Wait() == nil {
		t.Error("an interrupted demo reported success")
	}
	u.leftNothing()
}

func TestUpAndDown(t *testing.T) {
	u := newUser(t)
	dir := u.up()
	u.run("up", "--dir", dir).Exits(1, "already up")
	const scale = "kubectl -n playground scale deployment/checkout --replicas=3 --kubeconfig "
	for _, person := range []string{"oncall", "colleague", "admin"} {
		u.shell(dir, scale+person+".kubeconfig").Exits(1, "is managed by Git")
	}
	u.shell(dir, scale+"machine.kubeconfig").OK("scaled")
	u.run("down", "--dir", dir).OK("is down")
	u.run("down", "--dir", dir).OK("No playground is up")
	u.leftNothing()
}

func TestServersDieWithAKilledHarness(t *testing.T) {
	u := newUser(t)
	pid := folder(u.up()).running()
	if pid == 0 {
		t.Fatal("the playground has no process")
	}
	// Elsewhere a child cannot be tied to its parent, and only a signal that can be caught ends it.
	signal := syscall.SIGTERM
	if runtime.GOOS == "linux" {
		signal = syscall.SIGKILL
	}
	harness.Must(t, syscall.Kill(pid, signal))
	u.hasNoProcesses()
}

func TestAnotherFolderIsNotCleared(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, harness.WriteFiles(dir, map[string]string{"notes": "mine"}))
	newUser(t).run("down", "--dir", dir).Exits(1, "not a playground's folder")
	_, err := os.Stat(filepath.Join(dir, "notes"))
	harness.Must(t, err)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/glassgate/glassgate/test/harness"
)

// folder is where a playground keeps its kubeconfigs and its state.
type folder string

func (f folder) file(name string) string { return filepath.Join(string(f), name) }

// running returns the id of the process that serves the playground, or 0. The
// process holds a lock on its id file, so a stale id is never signalled.
func (f folder) running() int {
	file, err := os.Open(f.file("pid"))
	if err != nil {
		return 0
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return 0
	}
	content, _ := io.ReadAll(file)
	pid, _ := strconv.Atoi(string(content))
	return pid
}

// claim makes this process the one that serves the playground, until the file is closed.
func (f folder) claim() (*os.File, error) {
	file, err := os.OpenFile(f.file("pid"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.New("another playground is starting")
	}
	_, err = fmt.Fprint(file, os.Getpid())
	return file, err
}

// clear removes what a playground left, and refuses a folder that is not one.
func (f folder) clear() error {
	entries, _ := os.ReadDir(string(f))
	if _, err := os.Stat(f.file("output")); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s is not a playground's folder: move it away", f)
	}
	return os.RemoveAll(string(f))
}

// up starts `serve` in the background, and shows its progress until it is ready.
func up(ctx context.Context, dir folder, flags []string) error {
	if dir.running() != 0 {
		return errors.New("a playground is already up: `make down` stops it")
	}
	if err := errors.Join(dir.clear(), os.MkdirAll(string(dir), 0o700)); err != nil {
		return err
	}
	output, err := os.Create(dir.file("output"))
	if err != nil {
		return err
	}
	defer output.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Ctrl-C ends a playground that is still starting. Once up returns, nothing does but `down`.
	cmd := exec.Command(self, append([]string{"serve"}, flags...)...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	return follow(ctx, dir, cmd)
}

func follow(ctx context.Context, dir folder, cmd *exec.Cmd) error {
	output, err := os.Open(dir.file("output"))
	if err != nil {
		return err
	}
	defer output.Close()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for {
		_, notReady := os.Stat(dir.file("ready"))
		_, _ = io.Copy(os.Stdout, output)
		if notReady == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			_ = cmd.Process.Signal(syscall.SIGTERM)
			<-exited
			return errors.Join(ctx.Err(), dir.clear())
		case <-exited:
			_, _ = io.Copy(os.Stdout, output)
			return errors.New("it did not start")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func down(ctx context.Context, dir folder) error {
	pid := dir.running()
	if pid == 0 {
		fmt.Println("No playground is up.")
		return dir.clear()
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	err := harness.Poll(ctx, func(context.Context) error {
		if dir.running() != 0 {
			return fmt.Errorf("process %d is still running", pid)
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Println("The playground is down.")
	return dir.clear()
}

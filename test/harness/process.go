package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// Process is a program that runs in the background.
type Process struct {
	name string
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// StartProcess runs cmd until it exits or the environment stops. Its output goes to its log.
func (e *Env) StartProcess(name string, cmd *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(filepath.Join(e.Dir, "logs"), name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(e.Environ(), cmd.Env...)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// In a group of its own, Ctrl-C reaches only the harness, and Kill reaches the children too.
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr)

	process := &Process{name: name, cmd: cmd, log: log.Name(), done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel's idea of a parent is the thread, so this one must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(process.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	e.onStop(process.Kill)
	return process, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for the process to exit. It is -1 after a signal.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process and its children at once.
func (p *Process) Kill() { p.signal(-p.PID(), syscall.SIGKILL) }

// Terminate asks the process to end, as a kubelet would, and waits until it has.
func (p *Process) Terminate() { p.signal(p.PID(), syscall.SIGTERM) }

func (p *Process) signal(target int, signal syscall.Signal) {
	if !p.exited() {
		_ = syscall.Kill(target, signal)
	}
	<-p.done
}

func (p *Process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Log is all that the process has printed.
func (p *Process) Log() string {
	output, _ := os.ReadFile(p.log)
	return string(output)
}

// waitReady polls until check passes, and gives up early if the process exits.
func (p *Process) waitReady(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.done:
			cancel(fmt.Errorf("it exited with code %d", p.ExitCode()))
		case <-ctx.Done():
		}
	}()
	if err := Poll(ctx, check); err != nil {
		return fmt.Errorf("%s did not get ready: %w\n%s", p.name, err, tail(p.Log(), 3000))
	}
	return nil
}

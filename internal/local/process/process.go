// Package process runs a server as a child process that does not outlive its parent.
package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
)

const (
	endTimeout   = 30 * time.Second
	logTailBytes = 2000
)

// A Process is a running child.
type Process struct {
	command *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start starts a command with its output appended to a file. On Linux it gets orphanSignal if this process
// dies. It has a process group of its own, so Ctrl-C reaches the parent alone, which stops things in order.
func Start(command *exec.Cmd, logPath string, orphanSignal syscall.Signal) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Setpgid = true
	signalWhenOrphaned(command.SysProcAttr, orphanSignal)

	p := &Process{command: command, logPath: logPath, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the kernel takes the thread that forked for the parent
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := command.Start()
		if started <- err; err == nil {
			_ = command.Wait() // ProcessState has the outcome
		}
	}()
	return p, <-started
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Running reports whether the process is still there, paused or not.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// End sends a signal and waits for the process to end, killing it if it takes too long. It returns the exit
// status, which is -1 if a signal ended it.
func (p *Process) End(signal syscall.Signal) int {
	p.Signal(signal)
	select {
	case <-p.exited:
	case <-time.After(endTimeout):
		p.Signal(syscall.SIGKILL)
		<-p.exited
	}
	return p.command.ProcessState.ExitCode()
}

// WaitUntil waits for a check to pass. If the process ends or time runs out first, the error has the end of its log.
func (p *Process) WaitUntil(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	err := poll.Policy{Interval: 25 * time.Millisecond, Limit: timeout}.Until(ctx, filepath.Base(p.command.Path)+" is ready", func() error {
		if !p.Running() {
			abort(errors.New("it has ended"))
			return errors.New(p.command.ProcessState.String())
		}
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		return check(ctx)
	})
	if err != nil {
		log, _ := os.ReadFile(p.logPath) // without it the error is only less helpful
		return fmt.Errorf("%w; %s ends with:\n%s", err, p.logPath, log[max(len(log)-logTailBytes, 0):])
	}
	return nil
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port()), nil
}

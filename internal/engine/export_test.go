package engine

// HoldGroups makes requests wait as they do behind a transaction. Nothing may be running.
func (e *Engine) HoldGroups() (release func()) {
	for held := false; !held; { // the goroutine of the last group may have yet to end
		e.groups.mu.Lock()
		held, e.groups.running = !e.groups.running, true
		e.groups.mu.Unlock()
	}
	return func() { go e.groups.run() }
}

// Waiting returns how many requests wait for the next group.
func (e *Engine) Waiting() int {
	e.groups.mu.Lock()
	defer e.groups.mu.Unlock()
	return len(e.groups.waiting)
}

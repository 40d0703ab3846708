package app

// A service keeps a few megabytes and makes hundreds of garbage a second, and Go collects whenever the heap
// has doubled. The ballast counts as kept, yet takes no memory, since nothing touches it. Unlike a higher
// GOGC it adds a fixed amount of garbage, and no multiple of what an overload keeps.
var ballast []byte //nolint:unused // being kept is its use

// PadHeap spares a service most of its garbage collections. It lets 32 MiB more garbage gather between collections.
func PadHeap() { ballast = make([]byte, 32<<20) }

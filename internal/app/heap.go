package app

// Ingest has a live heap of a few megabytes and allocates hundreds a second, and Go collects whenever the heap has
// doubled. The ballast counts as live heap, but uses no physical memory, since nothing touches its pages. It allows a
// fixed amount of extra garbage, whereas a higher GOGC would multiply the large heap of an overload too.
// A busy processor needs none, since its batches are live heap.
var ballast []byte //nolint:unused // it only has to stay reachable

// PadHeap allocates the ballast. About 24 MiB more garbage then builds up between collections, which avoids most of
// them.
func PadHeap() { ballast = make([]byte, 24<<20) }

package site

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

// A Link is a proxy before a server. Stop cuts its connections and refuses new ones, until Start.
type Link struct {
	*toxiproxy.Proxy
	condition atomic.Pointer[Condition]
	// LostCommits counts the answers that [Condition.LosesCommits] or [Condition.HangsAtCommit] has withheld.
	LostCommits atomic.Int64
}

// A Condition is how a link treats what passes. Its zero value is a sound link.
type Condition struct {
	Delay  time.Duration // in each direction
	Silent bool          // all is held back, and arrives once this ends
	// LosesCommits hangs up on a client of PostgreSQL in place of telling it that its writes have committed.
	LosesCommits bool
	// HangsAtCommit turns the link silent once a client's writes have committed, before it is told so.
	HangsAtCommit bool
}

func newLink(proxy *toxiproxy.Proxy) (*Link, error) {
	l := &Link{Proxy: proxy}
	l.Set(Condition{})
	toxics.Register("condition", &conditionToxic{})
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := l.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "condition", "stream": %q}`, stream)))
		if err != nil {
			return nil, err
		}
		added.Toxic.(*conditionToxic).link = l
	}
	return l, nil
}

// Set changes the condition, also of the connections that are open.
func (l *Link) Set(condition Condition) { l.condition.Store(&condition) }

// A conditionToxic stays on its link for good. Adding or removing a toxic waits for each connection to take
// what is being written to it, which that of a paused process does not.
type conditionToxic struct{ link *Link }

// GetBufferSize keeps a delay from also being a limit on throughput.
func (*conditionToxic) GetBufferSize() int { return 64 }

func (t *conditionToxic) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		if t.link.condition.Load().HangsAtCommit && confirmsWrites(chunk.Data) {
			t.link.Set(Condition{Silent: true})
			t.link.LostCommits.Add(1)
		}
		condition := t.link.condition.Load()
		for ; condition.Silent; condition = t.link.condition.Load() {
			time.Sleep(50 * time.Millisecond)
		}
		if condition.LosesCommits && !stub.Closed() && confirmsWrites(chunk.Data) {
			t.link.LostCommits.Add(1)
			stub.Close()
		}
		if !stub.Closed() {
			time.Sleep(time.Until(chunk.Timestamp.Add(condition.Delay)))
			stub.Output <- chunk
		}
	}
}

// confirmsWrites looks for PostgreSQL's CommandComplete messages: a type, four bytes of length, and a tag.
// A transaction's last writes travel with its COMMIT, and so do their answers.
func confirmsWrites(answer []byte) bool {
	return bytes.Contains(answer, []byte("C\x00\x00\x00\x0bCOMMIT\x00")) &&
		(bytes.Contains(answer, []byte("INSERT 0 ")) || bytes.Contains(answer, []byte("UPDATE ")))
}

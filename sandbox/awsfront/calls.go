package awsfront

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Call is a mutating API request.
type Call struct {
	Action  string          // such as "autoscaling:CreateAutoScalingGroup"
	Account string          // the caller's
	Region  string          // as signed
	Input   json.RawMessage // in the shape of the AWS CLI's JSON; for S3, the path and query
	Error   string          // the error code, if the call was rejected
}

// Calls returns every mutating call of every account so far, in the order in which they took effect. It omits the calls
// that the front makes itself, for an Auto Scaling group or a simulated server.
func (f *Front) Calls() (calls []Call, err error) {
	err = f.control("calls", nil, &calls)
	return calls, err
}

// OnCall runs notice before each mutating call takes effect, and blocks that call until notice returns. Other calls
// continue meanwhile, and notice may use the Front. Call remove to unregister it.
func (f *Front) OnCall(notice func(Call)) (remove func(), err error) {
	url, remove := f.watcher.add(notice)
	return remove, f.control("watch", url, nil)
}

// watcher is the HTTP server to which the stand-in reports calls.
type watcher struct {
	mutex   sync.Mutex
	server  *httptest.Server
	notices map[*func(Call)]struct{}
}

func (w *watcher) add(notice func(Call)) (url string, remove func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.server == nil {
		w.server = httptest.NewServer(http.HandlerFunc(w.report))
		w.notices = map[*func(Call)]struct{}{}
	}
	w.notices[&notice] = struct{}{}
	return w.server.URL, func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		delete(w.notices, &notice)
	}
}

func (w *watcher) report(response http.ResponseWriter, request *http.Request) {
	var call Call
	if err := json.NewDecoder(request.Body).Decode(&call); err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	w.mutex.Lock()
	notices := slices.Collect(maps.Keys(w.notices))
	w.mutex.Unlock()
	for _, notice := range notices {
		(*notice)(call)
	}
}

// close does not wait for an OnCall function that is still blocking a call.
func (w *watcher) close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.server == nil {
		return nil
	}
	return w.server.Config.Close()
}

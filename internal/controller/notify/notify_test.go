package notify

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func notifierFor(t *testing.T, address, format string) (*Notifier, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "url")
	if err := os.WriteFile(file, []byte(address), 0o600); err != nil {
		t.Fatal(err)
	}
	return NewNotifier(file, format)
}

var checkout = v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "checkout"}

func openedAt(start time.Time, reason string) *v1alpha1.Emergency {
	return &v1alpha1.Emergency{Spec: v1alpha1.EmergencySpec{Person: v1alpha1.Person{Name: "ann"}, Reason: reason, Object: checkout, Start: metav1.NewTime(start)}}
}

func TestAReasonStaysTextInSlack(t *testing.T) {
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer server.Close()
	notifier, err := notifierFor(t, "\ufeff"+server.URL+"\r\n", "slack")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	if err := notifier.post(t.Context(), emergencyNews(openedAt(now, "<!channel> & *down*"), now)[0]); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Text   string
		Mrkdwn *bool
	}
	const want = `ann opened an emergency on deployment/checkout in namespace shop: "&lt;!channel&gt; &amp; *down*"`
	if err := json.Unmarshal(<-bodies, &got); err != nil || got.Text != want || got.Mrkdwn == nil || *got.Mrkdwn {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFailuresDoNotShowTheURL(t *testing.T) {
	redirecting := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer redirecting.Close()
	hangingUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangingUp.Close()
	for _, address := range []string{redirecting.URL + "/hunter2", hangingUp.URL + "/hunter2", "hunter2", redirecting.URL + "/hunter2\nmore"} {
		notifier, err := notifierFor(t, address, "json")
		if err == nil {
			err = notifier.post(t.Context(), notification{})
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives the error %v", address, err)
		}
	}
}

func TestHistoryIsNotPosted(t *testing.T) {
	now := time.Now()
	debt := &v1alpha1.Debt{Status: v1alpha1.DebtStatus{Settlement: &v1alpha1.Settlement{Time: metav1.NewTime(now)}}}
	later := now.Add(newsworthy + time.Minute)
	if len(debtNews(debt, now)) != 1 || len(debtNews(debt, later))+len(emergencyNews(openedAt(now, "x"), later)) != 0 {
		t.Error("a settlement is news at first, and nothing is hours later")
	}
}

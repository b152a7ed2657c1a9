package v1alpha1

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	checkout = ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "checkout"}
	opened   = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
)

func TestWhenAnEmergencyEnds(t *testing.T) {
	for name, test := range map[string]struct{ stored, want time.Time }{
		"not yet stored":            {time.Time{}, opened.Add(time.Hour)},
		"stored a moment later":     {opened.Add(time.Second), opened.Add(time.Hour)},
		"opened by a clock ahead":   {opened.Add(-10 * time.Minute), opened.Add(50 * time.Minute)},
		"restored after it was due": {opened.Add(24 * time.Hour), opened.Add(time.Hour)},
	} {
		emergency := NewEmergency("shop", Person{Name: "ann"}, checkout, "INC-1", opened.Add(time.Millisecond), time.Hour)
		emergency.CreationTimestamp = metav1.NewTime(test.stored)
		if end := emergency.End(); !end.Equal(test.want) || emergency.IsOpen(end) || !emergency.IsOpen(end.Add(-time.Second)) {
			t.Errorf("%s: it ends at %s, want %s, and open until just then", name, end, test.want)
		}
	}
}

func TestWhatAnEmergencyCovers(t *testing.T) {
	shop := ObjectReference{Version: "v1", Kind: "Namespace", Name: "shop"}
	for name, test := range map[string]struct {
		scope, object ObjectReference
		want          bool
	}{
		"its object":              {checkout, checkout, true},
		"at another version":      {checkout, ObjectReference{APIGroup: "apps", Kind: "Deployment", Namespace: "shop", Name: "checkout"}, true},
		"another kind":            {checkout, ObjectReference{Kind: "Service", Namespace: "shop", Name: "checkout"}, false},
		"all in a namespace":      {shop, checkout, true},
		"the namespace itself":    {shop, shop, true},
		"another namespace":       {shop, ObjectReference{Kind: "Service", Namespace: "pay", Name: "shop"}, false},
		"a cluster-scoped object": {shop, ObjectReference{Kind: "Node", Name: "shop"}, false},
		"a kind of the same name": {ObjectReference{APIGroup: "example.com", Kind: "Namespace", Name: "shop"}, checkout, false},
	} {
		if got := NewEmergency("shop", Person{}, test.scope, "INC-1", opened, time.Hour).Covers(test.object); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnEmergencyLastsAsLongAsItSays(t *testing.T) {
	for length, want := range map[time.Duration]time.Duration{time.Minute: time.Minute, 3 * time.Hour: 3 * time.Hour, 1000 * time.Hour: MaxEmergencyDuration} {
		postDated := NewEmergency("shop", Person{}, checkout, "INC-1", opened.AddDate(1, 0, 0), length)
		postDated.CreationTimestamp = metav1.NewTime(opened)
		if got := postDated.End().Sub(opened); got != want {
			t.Errorf("one of %s lasts %s, want %s", length, got, want)
		}
	}
}

func TestWhatIsOneIncident(t *testing.T) {
	other := ObjectReference{Kind: "Namespace", Name: "pay"}
	for reason, want := range map[string]bool{
		"INC-7 sale": true, "INC-123 why not": true, "INC-123": true, PlaceholderReason: false, PlaceholderReason + " (12)": false,
	} {
		ann := NewEmergency("shop", Person{Name: "ann"}, checkout, reason, opened, time.Hour)
		bob := NewEmergency("pay", Person{Name: "bob"}, other, reason, opened, time.Hour)
		if got := ann.Incident() == bob.Incident(); got != want {
			t.Errorf("%q: one incident is %t", reason, got)
		}
	}
}

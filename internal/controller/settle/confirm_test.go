package settle

import (
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
)

const neverStored = "NotStored/NeverStored"

func TestAWriteInFlightIsNotCalledNeverStored(t *testing.T) {
	s := newStory(t, "replicas: 2")
	store := s.attempts("replicas: 5")
	if p := s.run(0); p.Again == 0 || p.Again > time.Second {
		t.Errorf("the next look is after %s", p.Again)
	}
	s.run(debt.InFlight - 2*time.Second)
	s.expectRecords("")
	store()
	s.expect("Update; spec.replicas: 2 -> 5")
	s.expectRecords("Stored")
}

func TestWritesThatWereNeverStoredOweNothing(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"update": {"replicas: 2", "replicas: 5"},
		"create": {"", "replicas: 5"},
		"delete": {"replicas: 2", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, c.before)
			s.attempts(c.after)
			s.run(debt.InFlight)
			s.expect("no debt")
			s.expectRecords(neverStored)
		})
	}
}

func TestCreatingWhatExistsIsNeverStored(t *testing.T) {
	s := newStory(t, "replicas: 2")
	existing := s.Live.Object
	s.Live.Object = nil
	s.attempts("replicas: 2")
	s.Live.Object = existing
	s.run(debt.InFlight)
	s.expectRecords(neverStored)
}

func TestLaterRecordsShowWhatEarlierWritesLeft(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.writes("replicas: 5", "replicas: 2")
	s.attempts("replicas: 9")
	s.writes("replicas: 5", "", "replicas: 7")
	s.run(debt.InFlight)
	s.expect("Update; spec.replicas: 2 -> 7")
	s.expectRecords("Stored", "Stored", neverStored, "Stored", "Stored", "Stored")
}

func TestOfRivalsOnlyTheWinnerIsStored(t *testing.T) {
	s := newStory(t, "replicas: 2")
	store := s.attempts("replicas: 5")
	s.attempts("replicas: 8")
	store()
	s.expect("Update; spec.replicas: 2 -> 5")
	s.run(debt.InFlight)
	s.expectRecords("Stored", neverStored)
}

func TestARefusedRevertIsNotTakenForTheOneThatFollows(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.writes("replicas: 5")
	s.attempts("replicas: 2")
	s.machineWrites("replicas: 5")
	s.writes("replicas: 2")
	s.expect("Reverted by ann")
	s.expectRecords("Stored/Reverted", neverStored, "Stored/Reverted")
}

func TestARetryThatTheCacheLacksDoesNotConfirmTheFirstTry(t *testing.T) {
	s := newStory(t, "replicas: 2")
	store := s.attempts("replicas: 5")
	s.attempts("replicas: 8")
	store()
	s.writes("replicas: 8")
	s.Changes, s.Witnesses = s.Changes[:2], []*v1alpha1.EmergencyChange{s.Changes[2].DeepCopy()}
	s.expect("Update; spec.replicas: 2 -> 5")
	s.expectRecords("Stored", neverStored, "")
}

func TestAWriteRecordedTwiceIsStoredOnce(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.attempts("replicas: 5")
	s.writes("replicas: 5")
	s.run(debt.InFlight)
	s.expectRecords(neverStored, "Stored")
}

func TestTheResourceVersionOrdersWritesDespiteClocks(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.writes("replicas: 5", "replicas: 8")
	s.all[1].Spec.Time = metav1.NewMicroTime(s.Now.Add(-time.Second))
	s.expect("Update; spec.replicas: 2 -> 8")
}

func TestAThirdValueLeavesTheOutcomeUnknown(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.gitHas("replicas: 2")
	s.writes("replicas: 5")
	s.machineWrites("replicas: 3")
	s.run(debt.InFlight)
	s.expectRecords("Unknown")
	s.expect("Update; spec.replicas: 2 -> 5; Lost")
}

func TestAWriteThatWasUndoneUnseenIsLostAndNotDenied(t *testing.T) {
	for _, away := range []time.Duration{debt.InFlight, time.Hour} {
		s := newStory(t, "replicas: 2")
		s.writes("replicas: 5")
		s.machineWrites("replicas: 2")
		s.run(away)
		s.expectRecords("Unknown")
		s.expect(scaledUp + "; Lost")
		s.expectLoss("never saw it live")
	}
	s := newStory(t, "")
	s.writes("replicas: 5")
	s.machineWrites("")
	s.Live.WatchedSince = s.Now.Add(time.Second)
	s.run(debt.InFlight)
	s.expect("Create; Lost")
}

func TestAWriteThatWasSeenToFailIsNeverStored(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.attempts("replicas: 5")
	s.run(3 * time.Second)
	s.machineWrites("replicas: 2, a: 1")
	s.machineWrites("replicas: 2, a: 2")
	s.run(debt.InFlight)
	s.expectRecords(neverStored)
}

func TestWhatCannotBeReadIsStillOwed(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.writes("replicas: 5")
	s.Live = Live{Unreadable: "it broke", Failure: errors.New("it broke")}
	s.expect("no debt")
	s.run(LiveTimeout)
	s.expect("Update; spec.replicas: 2 -> 5")
	s.expectRecords("Unknown")
}

func TestARestoreKeepsTheOutcome(t *testing.T) {
	stored := v1alpha1.EmergencyChange{}
	stored.Annotations = map[string]string{v1alpha1.AnnotationStatus: `{"outcome":"Stored"}`}
	if got := debt.Open([]v1alpha1.EmergencyChange{stored})[0].Status.Outcome; got != v1alpha1.OutcomeStored {
		t.Errorf("the outcome is %q", got)
	}
}

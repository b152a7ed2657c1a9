package settle

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	scaledUp    = "Update; spec.replicas: 2 -> 5"
	writtenBack = "WrittenBack at commit abc123"
)

// scaled starts with an open debt, and an Application whose Git has the old value.
func scaled(t *testing.T) *story {
	s := newStory(t, "replicas: 2")
	s.gitHas("replicas: 2")
	s.writes("replicas: 5")
	s.expect(scaledUp)
	return s
}

func TestFolding(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		writes []string
		want   string
	}{
		"one field twice":       {"a: 1", []string{"a: 2", "a: 3"}, "Update; spec.a: 1 -> 3"},
		"there and back":        {"a: 1", []string{"a: 2", "a: 1"}, "Reverted by ann"},
		"one of two back":       {"a: 1, b: 1", []string{"a: 2, b: 2", "a: 1, b: 2"}, "Update; spec.b: 1 -> 2"},
		"added, then changed":   {"a: 1", []string{"a: 1, m: {x: 1}", "a: 1, m: {x: 2}"}, `Update; spec.m: (none) -> {"x":2}`},
		"changed, then removed": {"a: 1, m: {x: 1}", []string{"a: 1, m: {x: 2}", "a: 1"}, `Update; spec.m: {"x":1} -> (none)`},
		"added, then removed":   {"a: 1", []string{"a: 1, m: {x: 1}", "a: 1, m: {x: 2}", "a: 1"}, "Reverted by ann"},
		"created and changed":   {"", []string{"a: 1", "a: 2"}, "Create"},
		"created and deleted":   {"", []string{"a: 1", ""}, "Reverted by ann"},
		"changed and deleted":   {"a: 1", []string{"a: 2", ""}, "Delete"},
		"replaced":              {"a: 1, b: 1", []string{"", "a: 1, b: 2"}, "Update; spec.b: 1 -> 2"},
		"replaced and put back": {"a: 1, b: 1", []string{"", "a: 1, b: 2", "a: 1, b: 1"}, "Reverted by ann"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, c.before)
			s.writes(c.writes...)
			s.expect(c.want)
		})
	}
}

func TestADebtShowsWhoAndWhyAndFallsDue(t *testing.T) {
	s := scaled(t)
	s.person = "bob"
	s.run(time.Hour)
	s.writes("replicas: 6")
	s.expect("Update; spec.replicas: 2 -> 6")
	if status := s.Debt.Status; !slices.Equal(status.People, []string{"ann", "bob"}) || !slices.Equal(status.Reasons, []string{"INC-1"}) || string(status.Fields[0].Git.Raw) != "2" {
		t.Errorf("the status is %+v", status)
	}
	s.run(23 * time.Hour)
	s.expect("Update; spec.replicas: 2 -> 6; Overdue")
	s.expectEvents("Opened", "Overdue")
}

func TestTheWriteBacksPartOfTheStatusIsLeftAlone(t *testing.T) {
	s := scaled(t)
	s.Debt.Status.PullRequest = "https://git.example/pulls/1"
	SetCondition(&s.Debt.Status, metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue}, s.Now)
	if s.expect(scaledUp); s.Debt.Status.Phase != v1alpha1.DebtProposed {
		t.Errorf("the phase is %s", s.Debt.Status.Phase)
	}
	s.gitHas("replicas: 5")
	s.expect(writtenBack)
	if s.Debt.Status.PullRequest == "" || !meta.IsStatusConditionTrue(s.Debt.Status.Conditions, v1alpha1.ConditionStalled) {
		t.Errorf("the status is %+v", s.Debt.Status)
	}
}

func TestADiscardCoversOnlyWhatTheDebtShowed(t *testing.T) {
	s := scaled(t)
	s.Debt.Spec.Discard = &v1alpha1.Discard{By: "bob", Reason: "over"}
	s.writes("replicas: 5, paused: true")
	s.expect("Discarded by bob")
	s.expect("Update; spec.paused: (none) -> true")
	s.expectRecords("Stored/Discarded", "Stored")
}

func TestAChangeThatOwesNothingGetsNoDebt(t *testing.T) {
	s := newStory(t, "replicas: 2")
	s.writes("replicas: 5")
	s.all[0].Spec.NotOwed = "it is a Job"
	s.expect("no debt")
	s.expectRecords("Stored/NotOwed")
}

func TestAHoldOutlastsARunningSync(t *testing.T) {
	s := scaled(t)
	s.gitHas("replicas: 5")
	s.Git.Snapshot.OlderMayLand = true
	s.expect(scaledUp)
	if reason := meta.FindStatusCondition(s.Debt.Status.Conditions, v1alpha1.ConditionInGit).Reason; reason != "SyncRunning" {
		t.Errorf("the reason is %s", reason)
	}
	s.Git.Snapshot.OlderMayLand = false
	s.expect(writtenBack)
}

func TestFieldsArePaidOneByOne(t *testing.T) {
	s := newStory(t, "a: 1, b: 1")
	s.writes("a: 2, b: 2")
	s.gitHas("a: 2, b: 1")
	s.expect("Update; spec.b: 1 -> 2")
	if got := s.all[0].Status.Released; !slices.Equal(got, []string{"spec.a"}) {
		t.Errorf("released %q", got)
	}
	s.writes("a: 2, b: 1")
	s.expect(writtenBack)
	s.expectRecords("Stored/WrittenBack", "Stored/Reverted")
}

func TestTheFirstOfTwoChangesCanBePaid(t *testing.T) {
	s := scaled(t)
	s.writes("replicas: 8")
	s.gitHas("replicas: 5")
	s.expect("Update; spec.replicas: 5 -> 8")
}

func TestADefaultThatWentWithTheFixIsHeldAsLongAsIt(t *testing.T) {
	s := newStory(t, "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}")
	s.gitHas("replicas: 1")
	s.writes("strategy: {type: Recreate}")
	if s.run(0); len(s.Debt.Status.Fields) != 2 || s.all[0].Status.Released != nil {
		t.Fatal(s.summary())
	}
	s.gitHas("strategy: {type: Recreate}")
	s.expect(writtenBack)
}

func TestAThirdValueWinsOnceItIsLive(t *testing.T) {
	s := scaled(t)
	s.gitHas("replicas: 3")
	s.expect(scaledUp)
	s.machineWrites("replicas: 3")
	s.Git.Snapshot.OlderMayLand = true
	s.expect(scaledUp)
	s.Git.Snapshot.OlderMayLand = false
	s.expect("Superseded at commit abc123")
	s.expectEvents("Opened", "Superseded", "Settled")
}

func TestOtherWaysToBeSuperseded(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*story)
		want   string
	}{
		"Git drops the field":  {func(s *story) { s.gitHas("paused: true"); s.machineWrites("replicas: 1, paused: true") }, "Superseded at commit abc123"},
		"Git drops the object": {func(s *story) { s.gitHas(""); s.machineWrites("") }, "Superseded at commit abc123"},
		"no Argo CD":           {func(s *story) { s.Git = Git{Unknown: ReasonNoEngine}; s.machineWrites("replicas: 3") }, "Superseded"},
		"unreadable, synced":   {func(s *story) { s.gitHas("replicas: 3"); s.synced(); s.Live = Live{Unreadable: "no"} }, "Superseded at commit abc123"},
		"unreadable, unsynced": {func(s *story) { s.gitHas("replicas: 3"); s.Live = Live{Unreadable: "no"} }, scaledUp},
		"Argo CD is down":      {func(s *story) { s.Git = Git{Unknown: ReasonUnreachable}; s.machineWrites("replicas: 3") }, scaledUp + "; Lost"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scaled(t)
			c.happen(s)
			s.expect(c.want)
		})
	}
}

func TestAnAddedFieldIsSupersededWithWhatHeldIt(t *testing.T) {
	for git, want := range map[string]string{
		"containers: [{name: other}]": "Superseded at commit abc123",
		"containers: [{name: app}]":   `Update; spec.containers[name=app].env[name=A]: (none) -> {"name":"A"}; Lost`,
	} {
		s := newStory(t, "containers: [{name: app}]")
		s.writes("containers: [{name: app, env: [{name: A}]}]")
		s.run(0)
		s.gitHas(git)
		s.machineWrites(git)
		s.expect(want)
	}
}

func TestALossIsLoudButOnlyOnceItIsSure(t *testing.T) {
	s := scaled(t)
	s.machineWrites("replicas: 2")
	s.Verified = false
	if p := s.run(0); !p.Differs || p.Again > LookSoon || s.summary() != scaledUp {
		t.Fatalf("the plan is %+v, and the debt %s", p, s.summary())
	}
	s.Verified = true
	s.expect(scaledUp + "; Lost")
	s.writes("replicas: 5")
	s.expect(scaledUp)
	s.expectEvents("Opened", "FixLost")
}

func TestFieldsThatGitLeavesToAController(t *testing.T) {
	ignore := func(respected bool) func(*story) {
		return func(s *story) {
			s.Git.Snapshot.SyncsRespectIgnored = respected
			s.Git.Snapshot.Ignored = []gitops.IgnoreRule{{Group: "*", Kind: "Deployment", JSONPointers: []string{"/spec/replicas"}}}
		}
	}
	autoscale := func(s *story) { s.Autoscaled = true }
	for name, c := range map[string]struct {
		git   string
		setUp func(*story)
		want  string
	}{
		"autoscaler":                     {"paused: true", autoscale, "no debt"},
		"autoscaler, but Git says too":   {"replicas: 2", autoscale, scaledUp},
		"nobody says":                    {"paused: true", func(*story) {}, scaledUp},
		"ignored":                        {"replicas: 2", ignore(true), "no debt"},
		"ignored, but a sync overwrites": {"replicas: 2", ignore(false), scaledUp},
		"autoscaler, Argo CD is down":    {"", func(s *story) { s.Autoscaled, s.Git = true, Git{Unknown: ReasonUnreachable} }, scaledUp},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, "replicas: 2")
			s.gitHas(c.git)
			c.setUp(s)
			s.writes("replicas: 5")
			s.expect(c.want)
		})
	}
}

func TestCreationsAndDeletionsAgainstGit(t *testing.T) {
	s := newStory(t, "")
	s.gitHas("")
	for _, spec := range []string{"a: 1", "a: 2"} {
		s.admit(s.Kind.Stored(deploymentWith(spec)))()
	}
	s.expect("Create")
	s.gitHas("a: 1")
	s.expect("Update; spec.a: 1 -> 2")

	s = newStory(t, "")
	s.gitHas("a: 9")
	s.writes("a: 1")
	s.expect("Create")
	s.synced()
	s.expect("Superseded at commit abc123")

	s = newStory(t, "a: 1")
	s.gitHas("a: 1")
	s.writes("")
	s.expect("Delete")
	s.machineWrites("a: 1")
	s.expect("Delete; Lost")
	s.gitHas("")
	s.expect(writtenBack)
}

func TestWritesToATerminatingObjectLeaveItDeleted(t *testing.T) {
	s := newStory(t, "a: 1")
	s.attempts("")
	s.machineWrites("a: 1")
	s.Live.Meta().SetDeletionTimestamp(new(metav1.NewTime(s.Now)))
	s.expect("Delete")
	s.writes("a: 2", "")
	s.expect("Delete")
	s.expectRecords("Stored", "Stored", "Stored")
}

func TestAReplacedObjectOwesOnlyWhatDiffers(t *testing.T) {
	s := newStory(t, "a: 1, b: 1")
	s.writes("", "a: 1, b: 2")
	s.gitHas("a: 7, b: 1")
	s.machineWrites("a: 7, b: 2")
	s.expect("Update; spec.b: 1 -> 2")
	s.gitHas("a: 7, b: 2")
	s.expect(writtenBack)
	s.expectRecords("Stored/WrittenBack", "Stored/WrittenBack")
}

func TestHoldsAreCountedAndTold(t *testing.T) {
	s := scaled(t)
	for count := range int64(2) {
		s.all[0].Status.Hold = &v1alpha1.Hold{Count: count + 1, LastTime: metav1.NewTime(s.Now)}
		s.expect(scaledUp)
		s.expect(scaledUp)
	}
	if s.expectEvents("Opened", "Held", "Held"); s.Debt.Status.Hold.Count != 2 {
		t.Errorf("the count is %d", s.Debt.Status.Hold.Count)
	}
}

func TestADebtStaysSmallEnoughToStore(t *testing.T) {
	s := newStory(t, "a: x")
	spec := "a: x"
	for _, key := range []string{"b", "c", "d", "e"} {
		spec += ", " + key + ": " + strings.Repeat(key, 500<<10)
		s.writes(spec)
	}
	s.gitHas(strings.ReplaceAll(spec, ": ", ": z"))
	s.run(0)
	if size := len(field.Encode(s.Debt).Raw); size > 1<<20 || len(s.Debt.Status.Fields) != 4 {
		t.Errorf("the debt has %d bytes and %d fields", size, len(s.Debt.Status.Fields))
	}
	s.gitHas(spec)
	s.expect(writtenBack)
}

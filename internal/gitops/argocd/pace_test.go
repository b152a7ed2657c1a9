package argocd

import (
	"testing"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func TestRefreshesBackOffUntilGitMoves(t *testing.T) {
	pace, ref, now := newRefreshPace(), v1alpha1.ApplicationReference{Name: "shop"}, time.Now()
	refreshesIn := func(length time.Duration, commit string) (count int) {
		for end := now.Add(length); now.Before(end); now = now.Add(15 * time.Second) {
			if pace.isDue(ref, now) {
				count++
			}
			pace.saw(ref, []string{commit}, now)
		}
		return count
	}
	first, day, afterCommit := refreshesIn(5*time.Minute, "a"), refreshesIn(24*time.Hour, "a"), refreshesIn(5*time.Minute, "b")
	if first != 10 || day > 200 || afterCommit < 9 {
		t.Errorf("it refreshed %d times in five minutes, %d in a day, and %d after a commit", first, day, afterCommit)
	}
}

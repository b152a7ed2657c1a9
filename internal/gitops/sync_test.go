package gitops

import (
	"testing"
)

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"shop": "shop", "shop.v2": "shop.v2", "team/shop": "team/shop", "team_shop": "team/shop",
		"": "", "/shop": "", "a/b/c": "", "$ARGOCD_APP_NAME": "", "Shop": "",
	} {
		if got, err := ParseApplication(text); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, valid := range map[string]bool{"": true, "Job/a/b": true, "Pod/a/b": true, "Job/b": false, "Secret/a/b": false, "Job/a/$(HOOK_NAME)": false} {
		if _, err := ParseHook("PreSync", text); (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

package guard_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gate/receipt"
	"github.com/glassgate/glassgate/test/harness"
)

func TestHarmIsDeniedWhoeverDoesIt(t *testing.T) {
	t.Parallel()
	c := newCRD(t, env, readable)
	for _, as := range []*harness.Identity{admin(t, env), env.Identity} {
		c.apply(as, noColour, "").Exits(1, "BLOCK data-loss", "spec.colour", "default/red", "kubectl annotate crd/"+c.name)
		as.Kubectl(t, "delete", "crd", c.name).Exits(1, "BLOCK crd-deleted", "1 live object")
	}
	c.apply(env.Identity, noColour, `argocd.argoproj.io/hook: Skip`).Exits(1, "data-loss")
	c.apply(env.Identity, noColour, "", "--dry-run=server").OK("a real run would be denied", "spec.colour")
	env.Kubectl(t, "get", c.name, "red", "-o=jsonpath={.spec.colour}").OK("red")
}

func TestWhatDoesNoHarmPasses(t *testing.T) {
	t.Parallel()
	c := newCRD(t, env, readable)
	if result := c.apply(env.Identity, whole+", more: {type: string}", "").OK(); result.Stderr != "" {
		t.Errorf("a new field gave a warning: %s", result.Stderr)
	}
	c.apply(env.Identity, noNote, "").OK("Warning: glassgate: schema-tightened", "spec.note")
	env.Kubectl(t, "delete", c.name, "red").OK()
	env.Kubectl(t, "delete", "crd", c.name).OK()
}

func waiver(rule, expires string) string {
	return fmt.Sprintf(`glassgate.dev/waivers: '[{rule: %s, reason: unused, expires: "%s"}]'`, rule, expires)
}

func TestWaivers(t *testing.T) {
	t.Parallel()
	c := newCRD(t, env, readable)
	c.apply(env.Identity, noColour, waiver("data-loss", "2001-01-01")).Exits(1, "expired")
	c.apply(env.Identity, noColour, waiver("data-loss", "soon")).Exits(1, "data-loss", "neither a date")
	c.apply(env.Identity, noColour, waiver("data-loss", "2999-01-01")).OK("data-loss", "is waived: unused")
	c.apply(env.Identity, noColour, waiver("crd-deleted", "2999-01-01")).OK()
	env.Kubectl(t, "delete", "crd", c.name, "--wait=false").OK("crd-deleted", "is waived")
}

func TestTheManualsOverride(t *testing.T) {
	t.Parallel()
	c, oncall := newCRD(t, env, readable), admin(t, env)
	c.apply(oncall, noColour, "").Exits(1, "data-loss")
	reader := oncall.NewReader(t)
	command := reader.Blocks("guard.md", "", "sh")[0]
	reader.Shell(strings.Replace(command, "widgets.example.com", c.name, 1)).OK()
	c.apply(oncall, noColour, "").OK(`the emergency "INC-123 roll back" overrides`)
}

func TestAnEmergencyOverridesOnTheRecord(t *testing.T) {
	t.Parallel()
	c, oncall := newCRD(t, env, readable), admin(t, env)
	c.apply(env.Identity, noColour, "glassgate.dev/emergency: from Git").Exits(1, "data-loss")
	c.apply(oncall, noColour, "glassgate.dev/emergency: INC-1", "--dry-run=server").OK("overrides the guard")
	c.apply(oncall, noColour, "").Exits(1, "data-loss")

	c.annotate(oncall, "INC-1").OK()
	c.apply(admin(t, env), noColour, "").Exits(1, "data-loss")
	if got := c.changes(); len(got) > 0 {
		t.Fatalf("recorded with nothing overridden: %+v", got)
	}
	c.apply(env.Identity, noColour, "").OK(`the emergency "INC-1" overrides`)
	got := c.changes()
	if len(got) != 1 || got[0].Person.Name != oncall.Name || got[0].Reason != "INC-1" || len(got[0].Fields) != 1 ||
		!strings.Contains(got[0].NotOwed, "data-loss") || !strings.Contains(got[0].NotOwed, env.Name) {
		t.Fatalf("the record is %+v", got)
	}

	oncall.Kubectl(t, "glassgate", "close", "crd/"+c.name).OK()
	c.annotate(oncall, "").OK()
	c.annotate(oncall, "INC-1").OK("has been used")
	oncall.Kubectl(t, "delete", "crd", c.name).Exits(1, "crd-deleted")
	c.annotate(oncall, "INC-2").OK()
	oncall.Kubectl(t, "delete", "crd", c.name, "--wait=false").OK("overrides")
	if got := c.changes(); len(got) != 2 {
		t.Fatalf("%d records, want 2", len(got))
	}
}

func TestOnAManagedCRDTheOverrideIsOwedToo(t *testing.T) {
	t.Parallel()
	c, oncall := newCRD(t, env, readable), admin(t, env)
	env.Kubectl(t, "label", "crd", c.name, v1alpha1.LabelMode+"=enforce").OK()
	c.apply(oncall, noColour, "glassgate.dev/emergency: INC-3").OK("overrides the guard")
	harness.Eventually(t, func() error {
		if got := env.Kubectl(t, "get", "debts", "-n", harness.SystemNamespace, "-o=jsonpath={range .items[*]}{.spec.object.name}={.status.phase} {end}").Stdout; !strings.Contains(got, c.name+"=Open") {
			return fmt.Errorf("the debts are %q", got)
		}
		return nil
	})
}

func TestAReceiptCoversItsOwnStepOnly(t *testing.T) {
	t.Parallel()
	c := newCRD(t, env, readable)
	env.Kubectl(t, "create", "clusterrole", "crd-reader", "--verb=get", "--resource=customresourcedefinitions.apiextensions.k8s.io").OK()
	trusted, other := env.ServiceAccount(t, "hooks", "trusted", "crd-reader"), env.ServiceAccount(t, "hooks", "other", "crd-reader")
	store := func(as *harness.Identity, properties string, at time.Time) error {
		manifests, err := harness.Decode(c.yaml(properties, ""))
		harness.Must(t, err)
		return receipt.Store(t.Context(), as.Config, harness.SystemNamespace, manifests, at)
	}
	if err := store(other, noColour, time.Now()); err == nil || !strings.Contains(err.Error(), "guard.receiptWriters") {
		t.Fatalf("an account that is not listed: %v", err)
	}
	harness.Must(t, store(trusted, noColour, time.Now().Add(-receipt.Lifetime)))
	c.apply(env.Identity, noColour, "").Exits(1, "data-loss")

	harness.Must(t, store(trusted, noColour, time.Now()))
	c.apply(env.Identity, "size: {type: integer}", "").Exits(1, "data-loss")
	c.apply(env.Identity, noColour, "").OK()

	c.apply(env.Identity, whole, "").OK()
	harness.Eventually(t, func() error { return env.ApplyYAML(t.Context(), "default", c.object("later")) })
	c.apply(env.Identity, noColour, "").Exits(1, "data-loss")
}

func TestObjectsThatMayNotBeReadAreAWarning(t *testing.T) {
	t.Parallel()
	newCRD(t, env, "closed.example.com").apply(env.Identity, noColour, "").OK("not checked in full", "Add closed.example.com to the chart's guard.apiGroups")
}

func TestItCannotReadSecrets(t *testing.T) {
	t.Parallel()
	const as = "--as=system:serviceaccount:" + harness.SystemNamespace + ":glassgate-guard"
	env.Kubectl(t, "get", "secrets", "-n", harness.SystemNamespace, as).Exits(1, "forbidden")
	env.Kubectl(t, "get", "secret", harness.TLSSecret, "-n", harness.SystemNamespace, as).Exits(1, "forbidden")
	for _, group := range []string{"*", ""} {
		if _, err := harness.RenderChart(t.Context(), values(map[string]any{"apiGroups": []string{group}})); err == nil {
			t.Errorf("the chart takes the API group %q", group)
		}
	}
}

func TestItIsOffByDefault(t *testing.T) {
	t.Parallel()
	objects, err := harness.RenderChart(t.Context())
	harness.Must(t, err)
	for _, object := range objects {
		if name := object.GetName(); strings.Contains(name, "guard") || strings.Contains(name, "receipts") {
			t.Errorf("the chart has %s %s", object.GetKind(), name)
		}
	}
}

func TestACallerWithoutTheSecretStoresAndLearnsNothing(t *testing.T) {
	t.Parallel()
	harness.Must(t, env.AwaitCallerCheck(t.Context()))
	c := newCRD(t, env, readable)
	live := env.Kubectl(t, "get", "crd", c.name, "-o=json").OK().Stdout
	forged := strings.NewReplacer(`"colour"`, `"shade"`, `"metadata": {`, `"metadata": {"annotations": {"glassgate.dev/emergency": "forged"},`).Replace(live)
	review := fmt.Sprintf(`{"request": {"uid": "1", "operation": "UPDATE", "kind": {"kind": "CustomResourceDefinition"}, "userInfo": {"username": "ann"}, "oldObject": %s, "object": %s}}`, live, forged)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(env.CA.PEM)
	caller := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	post := func(path string) string {
		response, err := caller.Post("https://"+env.Glassgate.Replicas["glassgate-guard"][0].Address+path, "application/json", strings.NewReader(review))
		harness.Must(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		harness.Must(t, err)
		return string(reply)
	}
	if reply := post("/crds"); strings.Contains(reply, "red") || len(c.changes()) > 0 {
		t.Errorf("a forged review got %s, and made %d records", reply, len(c.changes()))
	}
	path, err := env.CheckedPath(t.Context(), "crds")
	harness.Must(t, err)
	if reply := post(path); !strings.Contains(reply, "default/red") || len(c.changes()) != 1 {
		t.Errorf("with the secret it got %s, and made %d records", reply, len(c.changes()))
	}
}

// The gate has its own waivers, so the guard must not answer for it.
func TestTheGatesDryRunPassesTheGuard(t *testing.T) {
	t.Parallel()
	c, person := newCRD(t, env, readable), admin(t, env)
	result := person.RunWithInput(t, c.yaml(noColour, ""), "glassgate-compat", "check", "-f", "-", "--severity=data-loss=warn").OK("WARN data-loss")
	if strings.Contains(result.Stdout, "denied") {
		t.Errorf("the guard denied the dry run:\n%s", result.Stdout)
	}
	c.apply(person, noColour, `glassgate.dev/gate-dry-run: "true"`).Exits(1, "data-loss")
}

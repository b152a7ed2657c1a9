package drift_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

const container = "/spec/template/spec/containers/0"

func jsonPatch(object, op, path, value string) []string {
	return []string{"patch", object, "--type=json", fmt.Sprintf(`-p=[{"op":%q,"path":%q,"value":%s}]`, op, path, value)}
}

func TestWhatWasJustAppliedIsQuiet(t *testing.T) {
	t.Parallel()
	for _, apply := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(apply, func(t *testing.T) {
			a := deploy(t, read(t, "shop.yaml")+"---\n"+read(t, "kinds.yaml"), apply)
			a.git += "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: gone, annotations: {argocd.argoproj.io/hook: PreSync}}}"
			a.drift("--sync-period=1ms").is(0).has("default", "Deployment/"+a.namespace+"/web")
		})
	}
}

func TestEachLiveChangeGetsItsRisk(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		kubectl    []string
		want, text string
	}{
		"a value":                  {[]string{"set", "image", "deploy/web", "app=web:2"}, "warn changed", `[name=app].image: Git has "web:1", and live has "web:2".` + "\nWritten by kubectl-set at 20"},
		"replicas":                 {[]string{"scale", "deploy/web", "--replicas=106"}, "warn changed", "Written by kubectl"},
		"a number within 5%":       {[]string{"scale", "deploy/web", "--replicas=105"}, "info within-tolerance", "live has 105"},
		"a quantity within 5%":     {[]string{"set", "resources", "deploy/web", "--limits=memory=1000Mi"}, "info within-tolerance", "1000Mi"},
		"a number in text":         {jsonPatch("cm/settings", "add", "/data/timeout", `"103"`), "info within-tolerance", "data.timeout"},
		"a port, however near":     {jsonPatch("cm/settings", "add", "/data/DB_PORT", `"5433"`), "warn changed", "5433"},
		"a user id, however near":  {jsonPatch("deploy/web", "add", container+"/securityContext/runAsUser", "1001"), "block security-setting", "runAsUser"},
		"a false that was removed": {jsonPatch("deploy/web", "remove", container+"/securityContext/allowPrivilegeEscalation", "null"), "block security-setting", "Git has false"},
		"an added privilege":       {jsonPatch("deploy/web", "add", container+"/securityContext/capabilities", `{"add":["NET_RAW"]}`), "block security-setting", "NET_RAW"},
		"an added host volume":     {jsonPatch("deploy/web", "add", "/spec/template/spec/volumes", `[{"name":"root","hostPath":{"path":"/"}}]`), "block security-setting", "volumes[name=root]"},
		"an added verb":            {jsonPatch("role/reader", "add", "/rules/1/verbs/-", `"delete"`), "block security-setting", "rules[1].verbs"},
		"a boolean":                {jsonPatch("deploy/web", "add", container+"/tty", "true"), "block boolean", "tty"},
		"a boolean in text":        {jsonPatch("cm/settings", "add", "/data/checkout", `"false"`), "block boolean", "data.checkout"},
		"a missing key":            {jsonPatch("cm/settings", "remove", "/data/theme", "null"), "block missing", `data.theme: Git has "dark"`},
		"a missing item":           {[]string{"set", "env", "deploy/web", "A-"}, "block missing", "env[name=A]"},
		"a missing object":         {[]string{"delete", "cm/settings"}, "block missing", "not live"},
		"an extra key":             {jsonPatch("cm/settings", "add", "/data/tls", `"on"`), "info extra", "kubectl-patch"},
		"an extra item":            {[]string{"set", "env", "deploy/web", "C=c"}, "info extra", "env[name=C]"},
		"a controller's field":     {append(jsonPatch("deploy/web", "add", container+"/image", `"web:3"`), "--field-manager=image-operator"), "info controller-owned", "image-operator"},
		"the order of keyed items": {jsonPatch("deploy/web", "add", container+"/env", `[{"name":"B","value":"b"},{"name":"A","value":"a"}]`), "info reordered", "env"},
		"the order of other items": {jsonPatch("role/reader", "add", "/rules", `[{"apiGroups":[""],"resources":["services"],"verbs":["get"]},{"apiGroups":[""],"resources":["pods"],"verbs":["list","get"]}]`), "info reordered", "rules"},
		"the order of arguments":   {jsonPatch("deploy/web", "add", container+"/args", `["--second","--first"]`), "warn changed", "args"},
		"a restart":                {jsonPatch("deploy/web", "add", "/spec/template/metadata/annotations", `{"kubectl.kubernetes.io/restartedAt":"now"}`), "info default", "Filled in"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, read(t, "shop.yaml"))
			a.kubectl(test.kubectl...)
			o := a.drift("--tolerance=5%", "--sync-period=1h")
			severity, rule, _ := strings.Cut(test.want, " ")
			switch o.has(rule, test.text); severity {
			case "block":
				o.is(1, test.want)
			case "warn":
				o.is(0, test.want)
			default:
				o.is(0)
			}
		})
	}
}

const policy = `---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: scrape}
spec: {podSelector: {}, ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {}}, ipBlock: null}, {podSelector: {}}]}]}
`

func TestAnEmptySelectorThatIsGoneBlocks(t *testing.T) {
	t.Parallel()
	for _, selector := range []string{"namespaceSelector", "podSelector"} {
		a := deploy(t, policy)
		a.drift().is(0)
		a.kubectl(jsonPatch("networkpolicy/scrape", "remove", "/spec/ingress/0/from/0/"+selector, "null")...)
		a.drift("--sync-period=1h").is(1, "block security-setting").has("security-setting", "from[0]."+selector, "live has none")
	}
}

func TestAnOrderThatBreaksAVariableWarnsAndBlamesNobody(t *testing.T) {
	t.Parallel()
	a := deploy(t, strings.Replace(read(t, "shop.yaml"), "value: b}", `value: "$(A)"}`, 1), "--field-manager=argocd-controller")
	a.kubectl(jsonPatch("deploy/web", "add", container+"/env", `[{"name":"B","value":"$(A)"},{"name":"A","value":"a"}]`)...)
	o := a.drift("--sync-period=1h").is(0, "warn changed").has("changed", "env", "their order matters")
	if strings.Contains(o.Stdout, "argocd-controller") || strings.Contains(o.Stdout, "earlier sync") {
		t.Errorf("the sync is blamed:\n%s", o.Stdout)
	}
}

func TestDefaultsAreNeverExtraValues(t *testing.T) {
	t.Parallel()
	o := deploy(t, read(t, "kinds.yaml"), "--field-manager=argocd-controller").drift().is(0).has("default", "ValidatingWebhookConfiguration")
	for _, finding := range o.Findings {
		if finding.Rule != "default" && finding.Rule != "controller-owned" {
			t.Errorf("%s %s: %s", finding.Rule, finding.Object, finding.Message)
		}
	}
}

func TestEmptyValuesAndOrderInACustomResource(t *testing.T) {
	t.Parallel()
	const lists = `automated: {type: object}, allow: {type: array, items: {type: string}},
          steps: {type: array, items: &item {type: object, required: [name], properties: {name: {type: string}}}},
          users: {type: array, items: *item, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}, size:`
	a := deploy(t, strings.Replace(gadgets, "size:", lists, 1))
	a.awaitSchema()
	a.git = "---\n{apiVersion: " + a.namespace + ".example.com/v1, kind: Gadget, metadata: {name: g}, " +
		"spec: {automated: {}, allow: [], steps: [{name: a}, {name: b}], users: [{name: a}, {name: b}]}}"
	a.kubectl("apply", "-f", file(t, "gadget.yaml", a.git))
	a.drift().is(0)
	a.kubectl("patch", "gadgets."+a.namespace+".example.com", "g", "--type=merge",
		`-p={"spec":{"automated":null,"allow":null,"steps":[{"name":"b"},{"name":"a"}],"users":[{"name":"b"},{"name":"a"}]}}`)
	a.drift("--sync-period=1h").is(1, "block missing", "block missing", "warn changed").
		has("missing", "spec.automated").has("missing", "spec.allow").
		has("changed", "spec.steps", "Written by kubectl-patch").has("reordered", "spec.users")
}

// awaitSchema waits until the app's Gadgets are served, and are in OpenAPI.
func (a *app) awaitSchema() {
	a.kubectl("wait", "--for=condition=Established", "crd/gadgets."+a.namespace+".example.com")
	harness.Eventually(a.t, func() error {
		if result := env.Kubectl(a.t, "get", "--raw", "/openapi/v3/apis/"+a.namespace+".example.com/v1"); result.Code != 0 {
			return fmt.Errorf("not published: %s", result.Stderr)
		}
		return nil
	})
}

func TestReplicasUnderAnHPAAreNoiseWhoeverSetThem(t *testing.T) {
	t.Parallel()
	a := deploy(t, read(t, "shop.yaml"))
	a.kubectl("scale", "deploy/web", "--replicas=101")
	a.drift("--sync-period=1h").is(0, "warn changed")
	a.kubectl("autoscale", "deploy/web", "--max=200")
	a.drift("--sync-period=1ms").is(0).has("autoscaled", "The HPA web")
}

func TestSecretsDifferWithoutShowingValues(t *testing.T) {
	t.Parallel()
	a := deploy(t, read(t, "shop.yaml"))
	a.kubectl("patch", "secret/login", `-p={"stringData":{"password":"hunter2-live","token":"hunter2-extra"},"metadata":{"annotations":{"note":"was hunter2-in-git"}}}`)
	a.commit("stringData:", "strinData: {typo: hunter2-typo}\nstringData:")
	a.drift("--sync-period=1h").is(1, "block missing", "warn changed").has("changed", "data.password", "different values").has("extra", "data.token")

	leak := file(t, "leak.rego", "package glassgate.drift\nseverity(_, _) := \"invalid\" if regex.match(`hunter2|aHVudGVy`, json.marshal(input))\n")
	for _, format := range []string{"text", "json", "sarif", "junit"} {
		output := env.RunWithInput(t, a.git, "kubectl-glassgate", "drift", "-f", "-", "-n", a.namespace, "-o", format, "--policy", leak).Exits(1, "data.password").Output()
		if strings.Contains(output, "hunter2") || strings.Contains(output, base64.StdEncoding.EncodeToString([]byte("hunter"))) {
			t.Errorf("%s shows a value:\n%s", format, output)
		}
	}
}

const gadgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.UNIQUE.example.com}
spec:
  group: UNIQUE.example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  preserveUnknownFields: false
  versions:
    - name: v1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema: {type: object, nullable: false, properties: {spec: {type: object, properties: {size: {type: integer}, enabled: {type: boolean, default: true}}}}}
    - {name: v2, served: true, storage: false, schema: *schema}
`

func TestCRDsAndVersions(t *testing.T) {
	t.Parallel()
	a := deploy(t, gadgets)
	crd := a.git
	a.drift().is(0)
	a.commit("name: v2, served: true", "name: v2, served: false")
	a.drift("--sync-period=1h").is(1, "block served-versions").has("served-versions", "Git serves [v1], and the cluster serves [v1, v2]")
	a.git = strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true").Replace(crd)
	a.drift("--sync-period=1h").is(0, "warn storage-version")
	a.git = strings.Replace(crd, "size: {type: integer}", "size: {type: integer, nullable: true}, more: {type: string}", 1)
	a.drift("--sync-period=1h").is(0, "warn changed", "warn changed").has("changed", "spec.versions[name=v2].schema")

	a.awaitSchema()
	a.git = "{apiVersion: " + a.namespace + ".example.com/v1, kind: Gadget, metadata: {name: g}, spec: {size: 1}}"
	env.Kubectl(t, "apply", "-n", a.namespace, "-f", file(t, "gadget.yaml", "---\n"+a.git)).OK()
	a.git = "---\n" + a.git
	a.drift().is(0).has("default", "spec.enabled")
	a.commit("/v1", "/v2")
	a.drift().is(1, "block api-version").has("api-version", "last applied as")
	a.commit("/v2", "/v3")
	a.drift().is(1, "block api-version").has("api-version", "serves no Gadget")
}

func TestWhatCannotBeReadIsUnknown(t *testing.T) {
	t.Parallel()
	a := deploy(t, read(t, "shop.yaml"))
	viewer := env.User(t, "viewer", "view")
	drift(t, viewer, a.git, "-f", "-", "-n", a.namespace).is(2, "warn unknown", "warn unknown").has("unknown", "Secret/", "forbidden")
	a.kubectl("delete", "cm/settings")
	drift(t, viewer, a.git, "-f", "-", "-n", a.namespace).is(1, "block missing", "warn unknown", "warn unknown")
}

func TestATeamSetsItsOwnRisks(t *testing.T) {
	t.Parallel()
	a := deploy(t, read(t, "shop.yaml"))
	a.kubectl("set", "image", "deploy/web", "app=web:2")
	a.kubectl(jsonPatch("cm/settings", "remove", "/data/theme", "null")...)

	page, _, _ := strings.Cut(strings.SplitN(read(t, "../../../docs/reference/drift.md"), "```rego\n", 2)[1], "```")
	a.drift("--sync-period=1h", "--policy", file(t, "team.rego", page)).is(1, "block changed", "warn missing")
	a.drift("--policy", file(t, "bad.rego", "package glassgate.drift\nseverity(_, _) := \"fatal\"")).Exits(2, "not block, warn, info or ignore")
	a.drift("--policy", file(t, "other.rego", "package other")).Exits(2, "would change nothing")
	a.drift("--policy", file(t, "broken.rego", "package glassgate.drift\nseverity(")).Exits(2, "broken.rego:2")
}

func TestEmergenciesAndOldDrift(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{Glassgate: true})
	namespace, oncall, git := env.Namespace(t, "enforce"), env.User(t, "oncall", "edit"), strings.Split(read(t, "shop.yaml"), "---")[0]
	env.Apply(t, namespace, git)
	run := func() *outcome { return drift(t, oncall, git, "-f", "-", "-n", namespace, "--sync-period=1ms") }
	awaitDebt := func(phase v1alpha1.DebtPhase) {
		harness.Eventually(t, func() error {
			if got := oncall.Kubectl(t, "get", "debts", "-n", namespace, "-o=jsonpath={..phase}").Stdout; got != string(phase) {
				return fmt.Errorf("the debt is %q", got)
			}
			return nil
		})
	}
	oncall.Kubectl(t, "annotate", "-n", namespace, "deploy/web", "glassgate.dev/emergency=INC-7 bad image").OK()
	oncall.Kubectl(t, "set", "image", "-n", namespace, "deploy/web", "app=web:0").OK()
	awaitDebt(v1alpha1.DebtOpen)
	run().is(0, "warn changed").has("changed", "kubectl-set at", "by oncall: INC-7 bad image", "kubectl glassgate write-back deployment/web")

	oncall.Kubectl(t, "glassgate", "discard", "-n", namespace, "deploy/web", "--reason=not needed").OK()
	awaitDebt(v1alpha1.DebtSettled)
	harness.Eventually(t, func() error {
		if o := run(); !strings.Contains(o.Stdout, "out-of-sync") {
			return fmt.Errorf("not old yet:\n%s", o.Stdout)
		}
		return nil
	})
	run().is(0, "warn changed", "warn out-of-sync").has("changed", "INC-7")
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	for text, args := range map[string][]string{
		"say what to compare": {},
		"is empty":            {"-f", "-"},
		"not a percentage":    {"-f", "-", "--tolerance=5"},
		"needs --node-pools":  {"-f", "-", "--baseline=x"},
		"--argocd-url":        {"shop"},
		"no node has":         {"--node-pools=absent"},
		"not the key":         {"--node-pools=a=b"},
		"unknown field":       {"--node-pools=a", "--baseline", file(t, "pools.yaml", "pools: {a: {maxPod: 1}}")},
	} {
		drift(t, env.Identity, "", args...).is(2).Exits(2, text)
	}
}

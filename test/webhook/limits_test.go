package webhook

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// aliasBomb is 200 kB of YAML that stands for 10 GB, in too few nodes for the libraries' own limit.
var aliasBomb = "a: &a " + strings.Repeat("x", 100_000) + "\nb: &b [" + strings.Repeat("*a, ", 1000) + "]\nc: [" + strings.Repeat("*b, ", 100) + "]\n"

func bundleOf(t *testing.T, name, content string) string {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	harness.Must(t, files.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	_, err := files.Write([]byte(content))
	harness.Must(t, errors.Join(err, files.Close(), compressed.Close()))
	return archive.String()
}

func TestAliasesThatExpandTooFarAreRefusedUnderACap(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const rule = "package glassgate.emergency\n\ndeny contains 1 if false\n"
	harness.Must(t, harness.WriteFiles(dir, map[string]string{
		"good.yaml": "{}", "bomb.yaml": aliasBomb,
		"data/a.rego": rule, "data/data.yaml": aliasBomb,
		"comment/a.rego":      "# METADATA\n# custom:\n#   " + strings.ReplaceAll(strings.TrimSpace(aliasBomb), "\n", "\n#   ") + "\n" + rule,
		"bundle/rules.tar.gz": bundleOf(t, "/data.yaml", aliasBomb),
	}))
	for _, args := range []string{
		"glassgate webhook --settings bomb.yaml", "glassgate controller --settings bomb.yaml", "glassgate guard --settings good.yaml --config bomb.yaml",
		"glassgate webhook --settings good.yaml --policy data", "glassgate webhook --settings good.yaml --policy comment",
		"glassgate webhook --settings good.yaml --policy bundle", "glassgate-compat check --config bomb.yaml -f good.yaml",
	} {
		words := strings.Fields(args)
		// The caps are 512 MiB of data and 20 s of processor time.
		cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d 524288 && ulimit -t 20 && exec "$@"`, "sh", env.Program(t, words[0])}, words[1:]...)...)
		cmd.Dir, cmd.Env = dir, []string{"KUBECONFIG=" + filepath.Join(dir, "none")}
		harness.Run(t, cmd).Exits(2, "YAML aliases expand past the limit of 4 MiB")
	}
}

func TestADeepReviewIsRefusedAndADeepObjectIsNot(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	replica := env.Glassgate.Webhooks[0]
	replica.Kill()
	harness.Must(t, replica.Start(t.Context()))
	harness.Must(t, capUsage(replica.PID()))
	t.Cleanup(func() {
		replica.Kill()
		harness.Must(t, replica.Start(context.WithoutCancel(t.Context())))
	})
	nested := func(depth int, leaf string) string {
		return strings.Repeat(`{"a":`, depth) + leaf + strings.Repeat("}", depth)
	}
	review := func(depth int) string {
		return `{"apiVersion": "admission.k8s.io/v1", "request": {"uid": "1", "operation": "UPDATE", "namespace": "` + s.ns + `", "name": "a", "kind": {"kind": "A"},
			"userInfo": {"username": "a"}, "oldObject": ` + nested(depth, `"\"[{"`) + `, "object": ` + nested(depth, "2") + "}}"
	}
	for depth, want := range map[int]string{250: `"allowed":false`, 260: "nested more than 256 levels", 2_000_000: "nested more than 256 levels"} {
		if _, reply := call(t, http.MethodPost, "https://"+replica.Address+checkedPath(t, "enforce"), strings.NewReader(review(depth))); !strings.Contains(reply, want) {
			t.Errorf("at depth %d it answered %.200s", depth, reply)
		}
	}
}

// capUsage gives a running process the same caps, where the system can.
func capUsage(pid int) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	return exec.Command("prlimit", "--pid", strconv.Itoa(pid), "--data=536870912", "--cpu=20").Run()
}

package drift

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	baselineLimit  = 4 << 20
	kubeletSection = "kubelet"
)

// Baseline declares what node pools should be like, by the value of their label.
type Baseline struct {
	Pools map[string]Pool `json:"pools"`
}

// Pool is what a pool's nodes should have. What it leaves out is left to their majority.
type Pool struct {
	Labels   map[string]string `json:"labels"`
	Taints   []corev1.Taint    `json:"taints"`
	Versions Versions          `json:"versions"`
	MaxPods  *int64            `json:"maxPods"`
	Kubelet  map[string]any    `json:"kubelet"`
}

// Versions are those of a Node's status.nodeInfo.
type Versions struct {
	Kubelet          string `json:"kubelet,omitempty"`
	ContainerRuntime string `json:"containerRuntime,omitempty"`
	Kernel           string `json:"kernel,omitempty"`
	OSImage          string `json:"osImage,omitempty"`
}

// ReadBaseline reads a baseline file. An unknown key is an error, because it would check nothing.
func ReadBaseline(path string) (Baseline, error) {
	var baseline Baseline
	content, err := text.ReadFile(path, baselineLimit)
	if err != nil {
		return baseline, err
	}
	if err = text.UnmarshalYAML(content, &baseline); err == nil && len(baseline.Pools) == 0 {
		err = errors.New("it declares no pools")
	}
	if err != nil {
		return baseline, fmt.Errorf("reading the baseline %s: %w", path, err)
	}
	return baseline, nil
}

// profile is the pool as nested maps. A taint is the key KEY:EFFECT.
func (p Pool) profile() map[string]any {
	sections := map[string]any{"labels": p.Labels, "versions": p.Versions, "maxPods": p.MaxPods, kubeletSection: p.Kubelet}
	if p.Taints != nil {
		taints := map[string]string{}
		for _, taint := range p.Taints {
			taints[taint.Key+":"+string(taint.Effect)] = taint.Value
		}
		sections["taints"] = taints
	}
	decoded, _ := field.Decode(field.Encode(sections))
	profile, _ := decoded.(map[string]any)
	maps.DeleteFunc(profile, func(_ string, section any) bool { return section == nil })
	return profile
}

// expect works out what each node should have, and the fields on which that cannot be told.
func expect(nodes []*node, declared Pool) (expected map[string]any, splits []Difference) {
	baseline, expected := declared.profile(), map[string]any{}
	for _, section := range []string{"labels", "taints", "versions", "maxPods", kubeletSection} {
		var values []any
		for _, n := range nodes {
			if section != kubeletSection || n.unread == nil {
				values = append(values, n.profile[section])
			}
		}
		// Declared labels and taints are the whole list: the majority cannot make another one required.
		if baseline[section] != nil && (section == "labels" || section == "taints") {
			values = nil
		}
		expected[section] = vote(apply.Fields(section), values, baseline[section], &splits)
	}
	return expected, splits
}

// vote returns the declared value, or else the one that most nodes have. Being absent counts as a value.
func vote(at apply.Location, values []any, declared any, splits *[]Difference) any {
	all := append(slices.Clip(values), declared)
	if slices.ContainsFunc(all, isMap) && !slices.ContainsFunc(all, func(v any) bool { return v != nil && !isMap(v) }) {
		return voteOnEach(at, values, declared, splits)
	}
	if declared != nil || len(values) == 0 {
		return declared
	}
	counts, byText := map[string]int{}, map[string]any{}
	for _, value := range values {
		text := string(field.Encode(value).Raw)
		counts[text]++
		byText[text] = value
	}
	texts := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(texts, func(a, b string) int { return counts[b] - counts[a] })
	if len(texts) == 1 || counts[texts[0]] > counts[texts[1]] {
		return byText[texts[0]]
	}
	distinct := make([]any, len(texts))
	for i, text := range texts {
		distinct[i] = byText[text]
	}
	*splits = append(*splits, Difference{Change: Split, at: at, Live: distinct, summary: "the nodes have no majority among " + describe(distinct)})
	return nil
}

func voteOnEach(at apply.Location, values []any, declared any, splits *[]Difference) map[string]any {
	wanted, _ := declared.(map[string]any)
	objects := make([]map[string]any, len(values))
	for i, value := range values {
		objects[i], _ = value.(map[string]any)
	}
	result := map[string]any{}
	for _, key := range keysOf(append(objects, wanted)...) {
		entries := make([]any, len(objects))
		for i, object := range objects {
			entries[i] = object[key]
		}
		if value := vote(at.Field(key), entries, wanted[key], splits); value != nil {
			result[key] = value
		}
	}
	return result
}

func keysOf(objects ...map[string]any) []string {
	var keys []string
	for _, object := range objects {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

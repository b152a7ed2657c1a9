package writeback

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

var (
	// A selector or a claim's template cannot change, so a version there is no mere label.
	versionLabel = regexp.MustCompile(`^(spec\.(jobTemplate\.(spec\.)?)?(template\.|podMetadata\.)?)?(metadata\.)?labels\["app\.kubernetes\.io/version"\]$`)
	// hashPlace is an annotation, a label or a variable: what a chart sets so that Pods restart.
	hashPlace = regexp.MustCompile(`(metadata|Metadata)\.(annotations|labels)[.\[]|\.env\[name=[^\]]*\]\.value$`)
	hashName  = regexp.MustCompile(`(?i)(checksum|hash|sha\d*sum)`)
	longHash  = regexp.MustCompile(`^"[0-9a-f]{32,128}"$`)
	anyHash   = regexp.MustCompile(`^"[\w+/=:-]{5,140}"$`)
	// nameHash ends the name of an object that a chart makes anew with each change, such as a Job.
	nameHash = regexp.MustCompile(`-[0-9a-f]{7,}$`)
)

// follows returns a note if a difference only mirrors another, and else nothing.
func follows(id identity, d v1alpha1.FieldChange) string {
	if d.Old == nil || d.New == nil {
		return ""
	}
	both := func(form *regexp.Regexp) bool { return form.Match(d.Old.Raw) && form.Match(d.New.Raw) }
	isAnnotation := strings.Contains(d.Path, ".annotations")
	switch {
	case versionLabel.MatchString(d.Path):
		return fmt.Sprintf("The label app.kubernetes.io/version follows, to %s.", d.New.Raw)
	case !hashPlace.MatchString(d.Path):
		return ""
	case isAnnotation && both(longHash), hashName.MatchString(d.Path) && both(anyHash):
		return fmt.Sprintf("%s has a checksum that follows, so it may restart.", id)
	}
	return ""
}

// undoRenames gives objects with a hash in their name, and all mentions of them, their old hash.
func undoRenames(before, after view) (renamed view, notes []string) {
	stem := func(id identity) identity {
		id.name = nameHash.ReplaceAllString(id.name, "-")
		return id
	}
	names := func(v view) map[identity][]string {
		byStem := map[identity][]string{}
		for _, o := range v.objects {
			byStem[stem(identify(o))] = append(byStem[stem(identify(o))], o.GetName())
		}
		return byStem
	}
	old, now := names(before), names(after)
	var renames []string
	for _, o := range after.objects {
		was, is := old[stem(identify(o))], now[stem(identify(o))]
		if len(was) == 1 && len(is) == 1 && was[0] != is[0] {
			renames = append(renames, is[0], was[0])
			notes = append(notes, fmt.Sprintf("The hash in a name follows, from %s to %s, so what uses it will restart.", was[0], is[0]))
		}
	}
	if renames == nil {
		return after, nil
	}
	undo := strings.NewReplacer(renames...)
	after.objects = slices.Clone(after.objects)
	for i, o := range after.objects {
		data, _ := json.Marshal(o.Object) // It came from JSON.
		after.objects[i].Object = nil
		_ = kjson.Unmarshal([]byte(undo.Replace(string(data))), &after.objects[i].Object)
	}
	return after, notes
}

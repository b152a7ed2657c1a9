package propose

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
)

const (
	// markerStart begins the comment that ends a body, and holds its digest. A
	// body is rewritten only if that changes, whatever people or the forge did to it.
	markerStart  = "<!-- glassgate "
	closedMarker = markerStart + "closed -->"
	// GitHub takes 65,536 characters.
	maxBody = 50_000
	maxDiff = 4_000
)

func digest(length int, parts ...any) string {
	data, _ := json.Marshal(parts) // They are text.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])[:length]
}

// folder follows the repository's prefix in the names of all of the Application's branches.
func (j Job) folder() string {
	return writeback.Slug(j.Name.Name, 40) + "-" + digest(8, j.ClusterID, j.Name) + "/"
}

// stem is the name of an incident's branch, without that prefix.
func (j Job) stem(incident v1alpha1.Incident) string {
	return j.folder() + cmp.Or(writeback.Slug(incident.Reason, 40), "emergency") + "-" + digest(8, incident.Reason+incident.Emergency)
}

// inertSigns puts a word joiner, which takes no room, after what would start a
// command for a forge: fixes #12, @team, [skip ci], a link.
var inertSigns = strings.NewReplacer("#", "#\u2060", "@", "@\u2060", "[", "[\u2060", "!", "!\u2060", "://", ":\u2060//", "GH-", "GH\u2060-", "gh-", "gh\u2060-")

// inert is for people's text in a title or a commit message, which have no quoting.
func inert(words string, limit int) string {
	return inertSigns.Replace(text.Shorten(text.Line(words), limit))
}

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

// code is for people's text in Markdown.
func code(words string) string {
	words = text.Line(words)
	if fence := fenceFor(words, 1); fence != "`" {
		return fence + " " + words + " " + fence
	}
	return "`" + words + "`"
}

func codes(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = code(text)
	}
	return strings.Join(quoted, ", ")
}

func (p proposal) title() string {
	return fmt.Sprintf("Write back to %s: %s", inert(p.Name.Name, 63), inert(p.incident.Reason, 80))
}

func (p proposal) commitMessage() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nThese changes were made in the cluster in an emergency.\n\n", p.title())
	for i, d := range p.debts {
		if p.includes(i) {
			fmt.Fprintf(&text, "- %s, by %s, %s\n", inert(d.Spec.Object.String(), 200), inert(strings.Join(d.Status.People, ", "), 200), when(d))
			for _, effect := range shortList(p.answers[i].outcome.Effects) {
				fmt.Fprintf(&text, "  The edit also changes %s.\n", inert(effect, 200))
			}
		}
	}
	edit := []any{p.files()}
	// A commit is made anew once the repository wants another author or a signature.
	if remote := p.checkout.repo.remote; remote.AuthorEmail != "" || len(remote.SigningKey) > 0 {
		edit = append(edit, remote.AuthorName, remote.AuthorEmail, len(remote.SigningKey) > 0)
	}
	fmt.Fprintf(&text, "\nEdit: %s", digest(16, edit...))
	return text.String()
}

func when(d *Debt) string {
	const layout = "2006-01-02 15:04 UTC"
	if d.Status.Since == nil || d.Status.LastChange == nil {
		return "at an unknown time"
	}
	first, last := d.Status.Since.UTC().Format(layout), d.Status.LastChange.UTC().Format(layout)
	return strings.Join(slices.Compact([]string{first, last}), " to ")
}

func (p proposal) body() string {
	var text strings.Builder
	fmt.Fprintf(&text, "These changes to the %s %s were made in the cluster in an emergency. They are live, and Git does not have them yet.\n\n",
		cmp.Or(p.Name.Kind, "Application"), code(strings.TrimPrefix(p.Name.String(), p.Name.Kind+"/")))
	if p.isDraft() {
		text.WriteString("**This is a draft, because no edit was found that changes only what is owed.** Decide whether its other effects are welcome.\n")
	} else {
		text.WriteString("With this edit the fields below are as they are live, and nothing else differs unless a note says so.\n")
	}
	omitted := 0
	for i, d := range p.debts {
		switch section := p.section(i, d); {
		case text.Len()+len(section) > maxBody:
			omitted++
		default:
			text.WriteString(section)
		}
	}
	if omitted > 0 {
		fmt.Fprintf(&text, "\nThere is no room to describe %d more objects.\n", omitted)
	}
	text.WriteString("\n---\n\nMerging settles the debts. Later changes for the same reason update this pull request, until someone else commits to its branch. " +
		"If the change should not stay, use `kubectl glassgate revert` or `discard`, and this closes by itself.\n\n")
	return text.String() + markerStart + digest(16, text.String()) + " -->"
}

func (p proposal) section(i int, d *Debt) string {
	object := code(d.Spec.Object.String())
	if d.Spec.Object.Namespace != "" {
		object += " in " + code(d.Spec.Object.Namespace)
	}
	if stall := p.answers[i].Stall; stall != nil {
		return fmt.Sprintf("\n### Not included: %s\n\nIt could not be written (%s), and is still owed. Its Debt says why.\n", object, stall.Reason)
	}
	if !p.includes(i) {
		return ""
	}
	outcome := p.answers[i].outcome
	var here, elsewhere []string
	for _, file := range outcome.Files {
		if file.Repo == p.checkout.key {
			here = append(here, file.Path)
		} else {
			elsewhere = append(elsewhere, file.Path)
		}
	}
	words := fmt.Sprintf("\n### %s\n\n- **Who:** %s\n- **Why:** %s\n- **When:** %s\n- **Where:** %s\n", object, codes(d.Status.People), codes(d.Status.Reasons), when(d), codes(here))
	if elsewhere != nil {
		words += "- **Merge too:** the pull request for " + codes(elsewhere) + ", in another repository or branch\n"
	}
	if d.Status.Deadline != nil {
		words += "- **Merge by:** " + d.Status.Deadline.UTC().Format(time.DateTime) + " UTC, when the debt becomes overdue\n"
	}
	words += "- **Proof:** " + proofOf(outcome) + "\n"
	for _, effect := range shortList(outcome.Effects) {
		words += "- **Also changes:** " + code(effect) + "\n"
	}
	for _, note := range shortList(outcome.Notes) {
		words += "- **Note:** " + code(note) + "\n"
	}
	if outcome.Rendered == "" {
		return words + "\nThe edit for another object gives this too:\n" + diffBlock(d.Change.Owed())
	}
	return words + "\nWhat is rendered differs so:\n" + diffBlock(outcome.Rendered)
}

func proofOf(outcome writeback.Outcome) string {
	proof := "glassgate rendered the source with and without the edit, and compared all objects."
	if len(outcome.Through) > 0 {
		proof += " It did the same for what declares " + codes(outcome.Through) + ", where nothing else changes."
	}
	if len(outcome.Omitted) > 0 {
		proof += " As it had to do without " + codes(outcome.Omitted) + ", Argo CD rendered the edit too, from a trial branch."
	}
	return proof
}

func shortList(items []string) []string {
	const shown = 20
	if len(items) <= shown {
		return items
	}
	return append(slices.Clone(items[:shown]), fmt.Sprintf("%d more", len(items)-shown))
}

func diffBlock(diff string) string {
	diff = text.Lines(text.Shorten(strings.TrimSuffix(diff, "\n"), maxDiff))
	return "\n" + fenceFor(diff, 3) + "diff\n" + diff + "\n" + fenceFor(diff, 3) + "\n"
}

// closingNote goes on top of the body of a pull request that pays nothing any more.
func (r *run) closingNote(repo *repository, branch string) string {
	text := "**Closed by glassgate: there is nothing left for this to pay.**\n\n"
	for _, d := range r.Debts {
		if !repo.isNamed(branch, r.stem(d.Incident())) || len(text) > maxDiff {
			continue
		}
		if s := d.Status.Settlement; s != nil {
			text += fmt.Sprintf("- %s is settled: %s\n", code(d.Spec.Object.String()), code(strings.Join(strings.Fields(fmt.Sprint(s.Resolution, " ", s.By, " ", s.Commit, " ", s.Note)), " ")))
		} else if d.Answer != nil && d.Answer.Stall == nil && d.Answer.PullRequest != "" {
			text += fmt.Sprintf("- %s has moved to %s\n", code(d.Spec.Object.String()), d.Answer.PullRequest)
		} else if d.Answer != nil && d.Answer.Stall != nil {
			text += fmt.Sprintf("- %s is still owed, but this no longer fits it (%s). Its Debt says why.\n", code(d.Spec.Object.String()), d.Answer.Stall.Reason)
		}
	}
	return text + "\n" + closedMarker + "\n\n---\n\n"
}

package release

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

const module = "github.com/glassgate/glassgate/"

var (
	newRelease     = flag.String("release", "", "record today's code as the release of this name")
	publicPackages = []string{"api/v1alpha1", "compat", "policies", "webhook"}
)

// releases returns the folder of each recorded release.
func releases(t *testing.T) []string {
	t.Helper()
	folders, err := filepath.Glob("testdata/*")
	if err != nil || len(folders) == 0 {
		t.Fatalf("no release is recorded: %v", err)
	}
	return folders
}

// newFolder returns the folder of the release that is being recorded.
func newFolder(t *testing.T) string {
	t.Helper()
	if *newRelease == "" {
		t.Skip("it runs only with -release NAME")
	}
	folder := filepath.Join("testdata", *newRelease)
	harness.Must(t, os.MkdirAll(folder, 0o755))
	return folder
}

func TestRecordTheAPI(t *testing.T) {
	file := filepath.Join(newFolder(t), "api.txt")
	harness.Must(t, os.WriteFile(file, []byte(strings.Join(exportedAPI(t), "\n")+"\n"), 0o644))
}

func TestTheExportedAPIIsKept(t *testing.T) {
	today := exportedAPI(t)
	for _, folder := range releases(t) {
		listing, err := os.ReadFile(filepath.Join(folder, "api.txt"))
		harness.Must(t, err)
		for fact := range strings.SplitSeq(strings.TrimSpace(string(listing)), "\n") {
			if !slices.Contains(today, fact) {
				t.Errorf("release %s has this, which is gone or has changed:\n%s", filepath.Base(folder), fact)
			}
		}
	}
}

// exportedAPI lists each fact that a caller's code can depend on, as the
// compiler sees it. An addition adds a line, and a break changes or removes one:
//
//	compat.Report.Verdict: field compat.Verdict json:"verdict"
//	compat.Pass: const compat.Verdict = "pass"
func exportedAPI(t *testing.T) []string {
	t.Helper()
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		list := exec.CommandContext(t.Context(), "go", "list", "-tags=kustomize_disable_go_plugin_support", "-export", "-f={{.Export}}", path)
		return os.Open(strings.TrimSpace(harness.Run(t, list).OK().Stdout))
	})
	var api listing
	for _, path := range publicPackages {
		pkg, err := compiled.Import(module + path)
		harness.Must(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				api.addObject(path+"."+name, pkg.Scope().Lookup(name))
			}
		}
	}
	return api
}

type listing []string

func (l *listing) add(name, format string, args ...any) {
	*l = append(*l, strings.TrimSpace(name+": "+fmt.Sprintf(format, args...)))
}

func (l *listing) addObject(name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		l.add(name, "const %s = %s", spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		l.add(name, "var %s", spell(object.Type()))
	case *types.Func:
		l.add(name, "%s", spell(object.Type()))
	case *types.TypeName:
		l.addType(name, object.Type())
	}
}

func (l *listing) addType(name string, t types.Type) {
	if fields, isStruct := t.Underlying().(*types.Struct); isStruct {
		l.add(name, "struct")
		l.addFields(name, fields)
	} else {
		// An interface is one line, because a new method breaks those who implement it.
		l.add(name, "type %s", spell(t.Underlying()))
	}
	if types.Comparable(t) {
		l.add(name, "comparable")
	}
	l.addMethods(name, "value", t)
	l.addMethods(name, "pointer", types.NewPointer(t))
}

func (l *listing) addFields(name string, fields *types.Struct) {
	for i := range fields.NumFields() {
		field, role := fields.Field(i), "field"
		if !field.Exported() {
			continue
		}
		if field.Embedded() {
			role = "embedded"
		}
		fieldName := name + "." + field.Name()
		// A caller cannot name an internal type, so only what it holds is promised.
		if named, ok := field.Type().(*types.Named); ok && strings.Contains(named.String(), "/internal/") {
			l.addType(fieldName, named)
			continue
		}
		l.add(fieldName, "%s %s %s", role, spell(field.Type()), fields.Tag(i))
	}
}

// addMethods leaves out the methods of embedded fields, which come with those fields.
func (l *listing) addMethods(name, receiver string, t types.Type) {
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() && len(method.Index()) == 1 {
			l.add(name+"."+method.Obj().Name(), "%s method %s", receiver, spell(method.Type()))
		}
	}
}

// spell writes a type without the names of a function's parameters, which no caller depends on.
func spell(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(t, func(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module) })
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}

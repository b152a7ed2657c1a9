package survey

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestTallyIsBoundedAndIndependentOfOrder(t *testing.T) {
	const objects = 1000
	fill := func(seed uint64) (groups tally) {
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(objects) {
			shared := trait{field: "a"}
			groups.add(fmt.Sprintf("o%04d", i), []trait{shared, shared, {field: fmt.Sprintf("b%03d", i%500)}})
		}
		return groups
	}
	groups := fill(1)
	if len(groups) != maxGroups || groups[0].Count != objects || groups[0].Names[maxNames-1] != "o0019" || groups[maxGroups-1].Count != 2 {
		t.Errorf("got %d groups, from %+v to %+v", len(groups), groups[0], groups[len(groups)-1])
	}
	if !reflect.DeepEqual(groups, fill(2)) {
		t.Error("the order of objects changed the result")
	}
}

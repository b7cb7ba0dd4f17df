package rules

import (
	"reflect"
	"regexp"
	"testing"

	"exitzero/stages/testkit"

	"pgregory.net/rapid"
)

// randomFacts fills facts from the texts that a rule mentions, so that its terms often hold.
func randomFacts(t *rapid.T, rule *Rule) any {
	words := []string{""}
	for _, quoted := range regexp.MustCompile(`"([^"]*)"`).FindAllStringSubmatch(rule.When, -1) {
		words = append(words, quoted[1])
	}
	word := rapid.SampledFrom(words)
	facts := reflect.New(reflect.TypeOf(rule.Kind.Facts())).Elem()
	for field, value := range facts.Fields() {
		switch value.Interface().(type) {
		case string:
			value.SetString(word.Draw(t, field.Name))
		case []string:
			value.Set(reflect.ValueOf(rapid.SliceOfN(word, 0, 3).Draw(t, field.Name)))
		case bool:
			value.SetBool(rapid.Bool().Draw(t, field.Name))
		case int:
			value.SetInt(rapid.Int64Range(0, 100).Draw(t, field.Name))
		}
	}
	return facts.Interface()
}

func TestLazyRulesAgreeWithCheckedOnes(t *testing.T) {
	for _, kind := range Kinds {
		for _, rule := range Builtin().Rules(kind) {
			checked, problem := rule.check()
			if problem != nil {
				t.Fatal(rule.ID, problem)
			}
			testkit.Property(t, func(t *rapid.T) {
				facts := randomFacts(t, rule)
				want, wantErr := checked.Holds(facts)
				if got, err := rule.Matches(facts); got != want || err != nil || wantErr != nil {
					t.Fatalf("%s: got %t, %v; want %t, %v", rule.ID, got, err, want, wantErr)
				}
			})
		}
	}
}

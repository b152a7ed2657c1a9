package serve

import "fmt"

// deepest is several times the depth of the deepest real CRDs. Work on an object grows with the square of its depth.
const deepest = 256

var errTooDeep = fmt.Errorf("the review is nested more than %d levels deep", deepest)

// checkDepth counts brackets outside strings, and leaves all other faults of the JSON to the decoder.
func checkDepth(body []byte) error {
	depth := 0
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth > deepest {
				return errTooDeep
			}
		case '}', ']':
			depth--
		}
	}
	return nil
}

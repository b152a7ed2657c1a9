package glassgate.lib_test

import data.glassgate.lib

test_number if [lib.number(n) | some n in [0, 999, 1004, 2000030]] == ["0", "999", "1,004", "2,000,030"]

test_quote_leaves_plain_words if lib.quote("a-b.c/d") == "a-b.c/d"

test_quote_makes_one_word if lib.quote("it's $HOME") == `'it'\''s $HOME'`

test_lines_are_cut_short if endswith(lib.lines(split("a b c d e f g h i j k l", " ")), "j\nand 2 more")

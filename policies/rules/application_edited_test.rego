package glassgate.rules.application_edited_test

import data.glassgate.rules.application_edited as rule

test_edited if {
	some finding in rule.warn with input.sync as {"application": "shop", "edited": true}
	finding.object == "Application/shop"
}

test_not_edited if {
	rule.warn == set() with input.sync as {"application": "shop", "edited": false}
}

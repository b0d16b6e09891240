-- The term of a selector that asks for exactly this value, whatever it holds. NULL for no value.
CREATE MACRO selector_term(term_key, term_value) AS term_key || '='
|| regexp_replace(term_value, ',([^,=]+=)', '\\,\1', 'g');

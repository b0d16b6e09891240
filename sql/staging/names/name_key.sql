-- What two results of name_words must share to be one name: ForwardPass is forward_pass, but 1_23 is not 12_3.
CREATE MACRO name_key(words) AS replace(regexp_replace(words, '(\d)_(\d)', '\1 \2', 'g'), '_', '');

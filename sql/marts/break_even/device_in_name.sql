-- The device that a lower-case name mentions, or NULL if it mentions none or, like copy_cpu_to_gpu, several.
CREATE MACRO device_in_name(name) AS list_transform(
    [list_intersect(string_split(name_words(name), '_'), device_words())],
    LAMBDA found: if(len(found) = 1, found[1], NULL)
)[1];

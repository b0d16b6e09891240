-- What encloses an op: the path that its profiler recorded, else the layer that its names show.
CREATE MACRO layer_path_of(recorded, tensor_names) AS coalesce(recorded, 'layer ' || layer_of(tensor_names));

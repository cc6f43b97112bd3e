@extends "mesh/mesh.frag"
// Sums the moments of every transparent fragment behind the peeled layers.

@section "declarations"
@include "mesh/layers.glsl"
@include "transparency/optical_depth.glsl"

layout(location = 0) out vec4 moments;
@endsection

@section "main"
    moments = vec4(compute_moments(surface.opacity, get_tail_distance(fetch_previous_depth())), 0.0);
    if (is_in_another_layer(surface, is_cut_out || is_solid)) discard;
@endsection

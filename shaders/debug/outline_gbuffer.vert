@extends "mesh/mesh.vert"

@section "declarations"
// `gl_PrimitiveID` restarts in each draw, so a hash of the provoking vertex's position distinguishes adjacent
// triangles.
flat out uint vertex_hash;
@endsection

@section "main"
    uvec3 bits = floatBitsToUint(vertex.offset) * uvec3(73856093u, 19349663u, 83492791u);
    vertex_hash = bits.x ^ bits.y ^ bits.z;
@endsection

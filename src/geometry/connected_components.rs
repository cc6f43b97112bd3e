//! Connected components of a graph, by union-find.

/// Returns the component index of each vertex, and the number of components.
pub fn find_connected_components(vertex_count: usize, edges: impl Iterator<Item = [u32; 2]>) -> (Vec<u32>, u32) {
    let mut parents: Vec<u32> = (0..vertex_count as u32).collect();
    for edge in edges {
        let [a, b] = edge.map(|mut vertex| {
            while parents[vertex as usize] != vertex {
                parents[vertex as usize] = parents[parents[vertex as usize] as usize];
                vertex = parents[vertex as usize];
            }
            vertex
        });
        parents[a.max(b) as usize] = a.min(b);
    }
    // A parent's index is never greater than its child's, so the parent has already been relabeled.
    let mut component_count = 0;
    for vertex in 0..vertex_count {
        let parent = parents[vertex] as usize;
        parents[vertex] = if parent == vertex { component_count } else { parents[parent] };
        component_count += u32::from(parent == vertex);
    }
    (parents, component_count)
}

//! The sequential pass over an OBJ file. It groups faces, lines and points into batches with validated absolute
//! indices, and records the state that tobj discards: the node, material and smoothing group of each primitive.

use std::collections::VecDeque;

use anyhow::Result;
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{
    mtl::MtlMaterialTable,
    prescan::{AttributeCounts, NORMAL, ObjChunk, ObjPrescan, POSITION, UV},
    syntax::{for_each_statement, strip_comment},
};
use crate::{
    geometry::SmoothingMode,
    import::{
        ImportContext, WarningKind, limits, mesh_building,
        text::{self, LineTokens},
    },
    scene::{MaterialId, NodeId, Topology},
};

/// Bounds the face list and the vertex hash map that tobj keeps for a model.
const MAX_BATCH_FACES: usize = 1 << 16;

/// Statements of the specification that do not affect the rendered image.
const IGNORED_KEYWORDS: &str =
    "mtllib vp mg lod bevel c_interp d_interp shadow_obj trace_obj ctech stech usemap maplib";
const FREE_FORM_KEYWORDS: &str = "cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con";

/// The one-based position, UV and normal index of a face corner. Zero means absent.
pub type CornerIndices = [u32; 3];

/// Indexed by topology, then by whether the primitives have normals. The primitives of one class share generated
/// normals, so that no seam appears between groups or materials.
pub type PerPrimitiveClass<T> = [[T; 2]; 3];

/// tobj requires all faces of a model to have the same attributes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FaceLayout {
    pub topology: Topology,
    pub has_uvs: bool,
    pub has_normals: bool,
}

impl FaceLayout {
    pub fn select_class<T>(self, classes: &mut PerPrimitiveClass<T>) -> &mut T {
        &mut classes[self.topology as usize][usize::from(self.has_normals)]
    }
}

/// Consecutive faces of one layout, which become one tobj model.
pub struct FaceBatch<'a> {
    pub layout: FaceLayout,
    pub corners: Vec<CornerIndices>,
    /// For each face, its corner count and the first line of its statement.
    pub faces: Vec<(u32, &'a [u8])>,
}

#[derive(Default)]
pub struct PrimitiveAssignments {
    /// One entry per primitive.
    pub owners: Vec<(NodeId, MaterialId)>,
    /// One entry per triangle, if the class has no normals.
    pub smoothing_modes: Vec<SmoothingMode>,
}

pub struct SceneAssignments {
    pub root: NodeId,
    pub classes: PerPrimitiveClass<PrimitiveAssignments>,
}

/// The arguments of the latest `o`, `g`, `usemtl` and `s` statements.
struct GroupingState {
    object_name: String,
    group_name: String,
    material_name: Option<String>,
    smoothing_mode: SmoothingMode,
    /// Resolved at the next face, so that empty groups and unused materials are never created.
    owner: Option<(NodeId, MaterialId)>,
}

impl GroupingState {
    /// Returns `false` if `keyword` is not a grouping statement.
    fn apply_statement(&mut self, keyword: &[u8], mut arguments: LineTokens) -> bool {
        let parse_name = || text::decode_name(arguments.trim_remainder());
        match keyword {
            b"o" => (self.object_name, self.group_name) = (parse_name(), String::new()),
            b"g" => self.group_name = parse_name(),
            b"usemtl" => self.material_name = Some(parse_name()),
            b"s" => {
                self.smoothing_mode = match arguments.next().unwrap_or(b"off") {
                    b"off" | b"0" | b"null" => SmoothingMode::Flat,
                    // 3ds Max writes 32-bit masks. Powers of two stay distinct modulo this prime.
                    group => SmoothingMode::Group((text::parse_number(group).unwrap_or(1.0) as u64 % 65_521) as u16),
                };
                return true;
            }
            _ => return false,
        }
        self.owner = None;
        true
    }
}

pub struct FaceReader<'a, 'context> {
    prescan: &'a ObjPrescan<'a>,
    context: &'context mut ImportContext,
    library: MtlMaterialTable,
    state: GroupingState,
    nodes_by_parent_and_name: FxHashMap<(NodeId, String), NodeId>,
    assignments: SceneAssignments,
    open_batch: Option<FaceBatch<'a>>,
    completed_batches: VecDeque<FaceBatch<'a>>,
    next_chunk_index: usize,
    invalid_statement_count: usize,
}

impl<'a, 'context> FaceReader<'a, 'context> {
    pub fn new(prescan: &'a ObjPrescan, library: MtlMaterialTable, context: &'context mut ImportContext) -> Self {
        let root = mesh_building::add_node(context, context.get_model_name(), None, DVec3::ZERO);
        Self {
            prescan,
            context,
            library,
            state: GroupingState {
                object_name: String::new(),
                group_name: String::new(),
                material_name: None,
                smoothing_mode: SmoothingMode::Crease,
                owner: None,
            },
            nodes_by_parent_and_name: FxHashMap::default(),
            assignments: SceneAssignments { root, classes: Default::default() },
            open_batch: None,
            completed_batches: VecDeque::new(),
            next_chunk_index: 0,
            invalid_statement_count: prescan.invalid_statement_count,
        }
    }

    /// Reads chunks until a batch is complete. Returns `None` at the end of the file.
    pub fn read_batch(&mut self) -> Result<Option<FaceBatch<'a>>> {
        let chunks = &self.prescan.chunks;
        while self.completed_batches.is_empty() && self.next_chunk_index <= chunks.len() {
            match chunks.get(self.next_chunk_index) {
                Some(chunk) => self.read_chunk(chunk),
                None => self.finish_file(),
            }
            self.next_chunk_index += 1;
            limits::NODES.check_count(self.context.scene.nodes.len())?;
        }
        self.context.report_progress(0.15 + 0.75 * self.next_chunk_index as f32 / (chunks.len() + 1) as f32)?;
        Ok(self.completed_batches.pop_front())
    }

    pub fn into_assignments(self) -> SceneAssignments {
        self.assignments
    }

    fn read_chunk(&mut self, chunk: &ObjChunk<'a>) {
        let (mut preceding_counts, total_counts) = (chunk.preceding_counts, self.prescan.count_attributes());
        let mut corners = Vec::new();
        for_each_statement(chunk.text, |first_line, keyword, arguments| match keyword {
            b"f" | b"fo" | b"l" | b"p" => {
                corners.clear();
                let tokens = strip_comment(arguments);
                corners.extend(tokens.map(|token| self.parse_corner(token, preceding_counts, total_counts)));
                self.add_element(keyword[0], &corners, first_line);
            }
            b"v" => preceding_counts[POSITION] += 1,
            b"vt" => preceding_counts[UV] += 1,
            b"vn" => preceding_counts[NORMAL] += 1,
            _ if keyword[0] == b'#' || self.state.apply_statement(keyword, arguments) => {}
            _ => self.skip_statement(keyword),
        });
    }

    fn finish_file(&mut self) {
        if self.open_batch.is_none() {
            self.add_point_cloud();
        }
        self.completed_batches.extend(self.open_batch.take());
        if self.invalid_statement_count > 0 {
            let message = format!("Invalid statements were skipped: {}.", self.invalid_statement_count);
            self.context.add_warning(WarningKind::CorruptData, message);
        }
    }

    /// For a file without faces. Normals pair with positions by index if their counts are equal.
    fn add_point_cloud(&mut self) {
        let [position_count, uv_count, normal_count] = self.prescan.count_attributes();
        if uv_count > 0 {
            let message = "The file has no faces and may be truncated. Its vertices are shown as points.";
            self.context.add_warning(WarningKind::TruncatedData, message);
        }
        for index in 1..=position_count as u32 {
            self.add_face(Topology::Points, &[[index, 0, if normal_count == position_count { index } else { 0 }]], b"");
        }
    }

    fn skip_statement(&mut self, keyword: &[u8]) {
        let is_listed_in = |keywords: &str| LineTokens(keywords.as_bytes()).any(|listed| listed == keyword);
        if is_listed_in(FREE_FORM_KEYWORDS) {
            let message = "Free-form curves and surfaces are not supported. Export them as polygons.";
            self.context.add_warning(WarningKind::UnsupportedFeature, message);
        } else if !is_listed_in(IGNORED_KEYWORDS) {
            self.invalid_statement_count += 1;
        }
    }

    #[inline]
    fn parse_corner(
        &mut self,
        mut token: &[u8],
        preceding_counts: AttributeCounts,
        total_counts: AttributeCounts,
    ) -> CornerIndices {
        let mut corner = [0; 3];
        for attribute in 0..3 {
            let (digits, index) = take_index(&mut token, preceding_counts[attribute]);
            match index.filter(|&index| index <= total_counts[attribute]) {
                Some(index) => corner[attribute] = index as u32,
                None if total_counts[attribute] == 0 || digits.is_empty() || digits == b"0" => {}
                None => self.context.add_warning(
                    WarningKind::CorruptData,
                    "Some faces have a position, normal or texture coordinate index that is out of range.",
                ),
            }
        }
        corner
    }

    fn add_element(&mut self, keyword: u8, corners: &[CornerIndices], line: &'a [u8]) {
        match (keyword, corners.len()) {
            _ if corners.iter().any(|corner| corner[POSITION] == 0) => self.invalid_statement_count += 1,
            (b'p', _) => corners.chunks(1).for_each(|point| self.add_face(Topology::Points, point, line)),
            (b'l', 2..) => corners.windows(2).for_each(|segment| self.add_face(Topology::Lines, segment, line)),
            (_, 3..) => self.add_face(Topology::Triangles, corners, line),
            (_, 2) => {
                self.context.add_note(WarningKind::HeuristicApplied, "Faces with only two corners are shown as lines.");
                self.add_face(Topology::Lines, corners, line);
            }
            _ => self.invalid_statement_count += 1,
        }
    }

    fn add_face(&mut self, topology: Topology, corners: &[CornerIndices], line: &'a [u8]) {
        let has_attribute = |attribute: usize| corners.iter().all(|corner| corner[attribute] != 0);
        let layout = FaceLayout { topology, has_uvs: has_attribute(UV), has_normals: has_attribute(NORMAL) };
        let owner = self.state.owner.unwrap_or_else(|| self.resolve_owner());
        self.state.owner = Some(owner);

        let primitive_count = corners.len() + 1 - topology.vertices_per_primitive();
        let class = layout.select_class(&mut self.assignments.classes);
        class.owners.extend(std::iter::repeat_n(owner, primitive_count));
        if topology == Topology::Triangles && !layout.has_normals {
            class.smoothing_modes.extend(std::iter::repeat_n(self.state.smoothing_mode, primitive_count));
        }

        let face = (corners.len() as u32, line);
        match &mut self.open_batch {
            Some(batch) if batch.layout == layout && batch.faces.len() < MAX_BATCH_FACES => {
                batch.corners.extend_from_slice(corners);
                batch.faces.push(face);
            }
            open_batch => {
                let next_batch = FaceBatch { layout, corners: corners.into(), faces: vec![face] };
                self.completed_batches.extend(open_batch.replace(next_batch));
            }
        }
    }

    fn resolve_owner(&mut self) -> (NodeId, MaterialId) {
        let GroupingState { object_name, group_name, material_name, .. } = &self.state;
        let group_name = Some(group_name).filter(|&name| name != object_name && name != "(null)");
        let mut node = self.assignments.root;
        for name in [object_name].into_iter().chain(group_name).filter(|name| !name.is_empty()) {
            let add_child = || mesh_building::add_node(self.context, name.clone(), Some(node), DVec3::ZERO);
            node = *self.nodes_by_parent_and_name.entry((node, name.clone())).or_insert_with(add_child);
        }
        (node, self.library.ensure_material(material_name.as_deref(), self.context))
    }
}

/// Consumes `token` through the next slash. Returns that field, and its one-based index if it is valid. A negative
/// index is relative to `preceding_count`.
#[inline]
fn take_index<'a>(token: &mut &'a [u8], preceding_count: usize) -> (&'a [u8], Option<usize>) {
    let (mut length, mut magnitude, mut is_number) = (usize::from(matches!(token, [b'-' | b'+', ..])), 0_u64, true);
    while let Some(&byte) = token.get(length).filter(|&&byte| byte != b'/') {
        magnitude = magnitude.wrapping_mul(10).wrapping_add(u64::from(byte & 15));
        is_number &= byte.is_ascii_digit() & (magnitude <= u32::MAX.into());
        length += 1;
    }
    let (field, magnitude) = (&token[..length], magnitude as usize);
    *token = token.get(length + 1..).unwrap_or_default();
    let resolve_index =
        || if field[0] == b'-' { Some(preceding_count.checked_sub(magnitude)? + 1) } else { Some(magnitude) };
    (field, if is_number && magnitude > 0 { resolve_index() } else { None })
}

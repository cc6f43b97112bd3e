//! Safe bindings to Assimp's C API. russimp's own wrapper copies all data, and panics on names that are not UTF-8.
//!
//! An imported scene is never released, because the worker process exits soon after. Its data is therefore `'static`.

#![expect(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char},
    ops::Deref,
    sync::Mutex,
};

use glam::{DAffine3, Vec3};
pub use russimp::sys::*;

/// The file name that Assimp's messages use for a file that is read from memory.
pub const MEMORY_FILE_NAME: &str = "$$$___magic___$$$.";

/// A reference to a structure that Assimp allocated. Invariant: each of its arrays is null or has its declared length.
pub struct AssimpRef<T: 'static>(&'static T);

impl<T> Copy for AssimpRef<T> {}

impl<T> Clone for AssimpRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Deref for AssimpRef<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

static LOG_MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Returns the scene and the logged warnings, or Assimp's error. `uses_node_names` names COLLADA nodes by `name`, not
/// `id`.
pub fn import_scene(
    bytes: &[u8],
    extension: &str,
    uses_node_names: bool,
) -> Result<(AssimpRef<aiScene>, Vec<String>), String> {
    let length = bytes.len().try_into().map_err(|_| "the file exceeds Assimp's limit of 4 GiB")?;
    let extension = CString::new(extension).map_err(|error| error.to_string())?;
    // SAFETY: every pointer passed is to a live buffer or C string; Assimp copies the log stream and the properties.
    // It returns a scene, or null after setting an error string.
    let scene = unsafe {
        aiAttachLogStream(&aiLogStream { callback: Some(record_log_message), user: std::ptr::null_mut() });
        let properties = aiCreatePropertyStore();
        aiSetImportPropertyInteger(properties, c"IMPORT_NO_SKELETON_MESHES".as_ptr(), 1);
        aiSetImportPropertyInteger(properties, c"IMPORT_COLLADA_USE_COLLADA_NAMES".as_ptr(), uses_node_names.into());
        let scene =
            aiImportFileFromMemoryWithProperties(bytes.as_ptr().cast(), length, 0, extension.as_ptr(), properties);
        scene.as_ref().ok_or_else(|| CStr::from_ptr(aiGetErrorString()).to_string_lossy().into_owned())?
    };
    Ok((AssimpRef(scene), LOG_MESSAGES.lock().map(|log| log.clone()).unwrap_or_default()))
}

/// Records the text of log lines such as `Warn,  T0: text`.
unsafe extern "C" fn record_log_message(line: *const c_char, _user: *mut c_char) {
    // SAFETY: Assimp passes a C string that is valid for the duration of the call.
    let line = unsafe { CStr::from_ptr(line) }.to_string_lossy();
    if let (Some((level, text)), Ok(mut log)) = (line.split_once(": "), LOG_MESSAGES.lock())
        && (level.starts_with("Warn") || level.starts_with("Error"))
        && log.len() < 1000
    {
        log.push(text.trim().to_owned());
    }
}

/// # Safety
/// `start` is null, or points to `count` items that are never changed or freed.
unsafe fn slice_from_raw_parts<T>(start: *const T, count: u32) -> &'static [T] {
    // SAFETY: guaranteed by the caller.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count as usize) } }
}

macro_rules! arrays {
    ($($owner:ident.$name:ident: [$item:ty] = $start:ident[$count:ident];)*) => {$(
        impl AssimpRef<$owner> {
            pub fn $name(self) -> &'static [$item] {
                // SAFETY: the invariant of `AssimpRef`.
                unsafe { slice_from_raw_parts(self.$start.cast::<$item>(), self.$count) }
            }
        }
    )*};
}

macro_rules! pointer_arrays {
    ($($owner:ident.$name:ident: [$item:ty] = $start:ident[$count:ident];)*) => {$(
        impl AssimpRef<$owner> {
            pub fn $name(self) -> impl Iterator<Item = AssimpRef<$item>> {
                // SAFETY: the invariant of `AssimpRef`. Each pointer is null or points to another Assimp structure.
                unsafe { slice_from_raw_parts(self.$start, self.$count).iter().map_while(|item| item.as_ref().map(AssimpRef)) }
            }
        }
    )*};
}

// `aiVector3D` has the same layout as `Vec3`.
arrays! {
    aiNode.mesh_indices: [u32] = mMeshes[mNumMeshes];
    aiMesh.positions: [Vec3] = mVertices[mNumVertices];
    aiMesh.normals: [Vec3] = mNormals[mNumVertices];
    aiFace.indices: [u32] = mIndices[mNumIndices];
    aiBone.weights: [aiVertexWeight] = mWeights[mNumWeights];
    aiNodeAnim.position_keys: [aiVectorKey] = mPositionKeys[mNumPositionKeys];
    aiNodeAnim.rotation_keys: [aiQuatKey] = mRotationKeys[mNumRotationKeys];
    aiNodeAnim.scaling_keys: [aiVectorKey] = mScalingKeys[mNumScalingKeys];
    aiMaterialProperty.bytes: [u8] = mData[mDataLength];
}

pointer_arrays! {
    aiScene.meshes: [aiMesh] = mMeshes[mNumMeshes];
    aiScene.materials: [aiMaterial] = mMaterials[mNumMaterials];
    aiScene.animations: [aiAnimation] = mAnimations[mNumAnimations];
    aiNode.children: [aiNode] = mChildren[mNumChildren];
    aiMesh.bones: [aiBone] = mBones[mNumBones];
    aiMaterial.properties: [aiMaterialProperty] = mProperties[mNumProperties];
    aiAnimation.channels: [aiNodeAnim] = mChannels[mNumChannels];
}

impl AssimpRef<aiScene> {
    pub fn root(self) -> Option<AssimpRef<aiNode>> {
        // SAFETY: the pointer is null or points to another Assimp structure.
        unsafe { self.mRootNode.as_ref() }.map(AssimpRef)
    }
}

impl AssimpRef<aiMesh> {
    pub fn iter_faces(self) -> impl Iterator<Item = AssimpRef<aiFace>> {
        // SAFETY: the invariant of `AssimpRef`.
        unsafe { slice_from_raw_parts(self.mFaces, self.mNumFaces) }.iter().map(AssimpRef)
    }

    /// Iterates over the non-empty UV sets, each with the channel index by which materials reference it.
    pub fn iter_uv_sets(self) -> impl Iterator<Item = (usize, &'static [aiVector3D])> {
        // SAFETY: the invariant of `AssimpRef`.
        let sets = self.mTextureCoords.map(|set| unsafe { slice_from_raw_parts(set, self.mNumVertices) });
        sets.into_iter().enumerate().filter(|(_, set)| !set.is_empty())
    }

    pub fn colors(self) -> &'static [aiColor4D] {
        // SAFETY: the invariant of `AssimpRef`.
        unsafe { slice_from_raw_parts(self.mColors[0], self.mNumVertices) }
    }
}

pub fn decode_string(string: &aiString) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(&string.data);
    crate::import::text::decode_name(&bytes[..bytes.len().min(string.length as usize)])
}

pub fn convert_matrix(matrix: &aiMatrix4x4) -> DAffine3 {
    let aiMatrix4x4 { a1, a2, a3, a4, b1, b2, b3, b4, c1, c2, c3, c4, .. } = *matrix;
    DAffine3::from_cols_array(&[a1, b1, c1, a2, b2, c2, a3, b3, c3, a4, b4, c4].map(f64::from))
}

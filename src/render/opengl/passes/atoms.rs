//! Atoms as exact spheres. One pass writes the atom that each sample sees to a visibility buffer, and another shades that
//! sample once, with the shaders of meshes.

use anyhow::Result;

use crate::{
    gl::{Pipeline, Texture},
    render::{
        View,
        opengl::{
            bindings::ATOMS_UNIT,
            context::RenderContext,
            gpu_scene::{DrawList, DrawLists, GpuScene},
            shaders::{Defines, Shader},
        },
    },
};

const IMPOSTOR_SHADER: Shader = Shader::Graphics("atoms/impostor.vert", "atoms/impostor.frag");
const TESSELLATED_SHADER: Shader = Shader::Graphics("atoms/triangles.vert", "atoms/triangles.frag");

/// Draws a quad for each atom and bond to the bound framebuffer, in which the fragment shader casts a ray.
pub fn draw_impostors(
    context: &mut RenderContext,
    scene: &GpuScene,
    lists: &DrawLists,
    sample_count: u32,
) -> Result<()> {
    for (molecule, [spheres, bonds]) in scene.molecules.iter().zip(&lists.molecules) {
        for (set, list, is_bond) in [(Some(&molecule.spheres), spheres, false), (molecule.bonds.as_ref(), bonds, true)]
        {
            let defines = Defines::NONE.with_switch("IS_BOND", is_bond).with("SAMPLE_COUNT", sample_count);
            if let Some((set, list)) = set.zip(list.as_ref())
                && context.shaders.bind(IMPOSTOR_SHADER, &defines)?
            {
                context.bind_view(&lists.view);
                molecule.bind_geometry(context)?;
                context.gl.set_pipeline(&Pipeline::OPAQUE);
                list.draw(set, 0);
            }
        }
    }
    Ok(())
}

/// Draws the spheres as meshes to the bound framebuffer, to compare impostors with.
pub fn draw_tessellated(context: &mut RenderContext, scene: &GpuScene, view: &View, sample_count: u32) -> Result<()> {
    for molecule in &scene.molecules {
        if context.shaders.bind(TESSELLATED_SHADER, &Defines::NONE.with("SAMPLE_COUNT", sample_count))? {
            context.bind_view(view);
            molecule.bind_geometry(context)?;
            context.gl.set_pipeline(&Pipeline::OPAQUE);
            molecule.tessellated_spheres.unculled_list.draw(&molecule.tessellated_spheres, 0);
        }
    }
    Ok(())
}

/// Runs a mesh shader over the atoms in `visibility`. It precedes the meshes, which overwrite the atoms that they hide.
pub fn shade_atoms(
    context: &mut RenderContext,
    (scene, view): (&GpuScene, &View),
    visibility: &Texture,
    (color, depth): (&Texture, &Texture),
    (shader, defines): (Shader, &Defines),
) -> Result<()> {
    let defines = defines.clone().with("SAMPLE_COUNT", visibility.descriptor().sample_count());
    for molecule in &scene.molecules {
        let [min, max] = view.compute_screen_rect(molecule.world_bounds);
        context.gl.bind_framebuffer(&[color], Some(depth))?.scissor([min, max + 1]);
        context.bind_view(view);
        visibility.bind(ATOMS_UNIT);
        let defines = molecule.bind_material(context).and(&defines);
        context.draw_strip(shader, &defines, Pipeline::COVERED_PIXELS, 3)?;
    }
    Ok(())
}

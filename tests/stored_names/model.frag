@extends "models/template.glsl"
// Uses every name that the manual documents or that a released built-in model uses. The result is meaningless.

@section "model"
#if !defined(IF_HAS_MATCAP) || !defined(MATCAP_UNIT)
#error A matcap macro is missing.
#endif
in float light_values[LIGHT_COUNT];

vec3 shade(Surface surface) {
    vec3 sum = vec3(light_values[0]) + vertex.uv0.x + vertex.color.rgb + material.base_color + environment.ambient;
    sum += surface.position + surface.toward_viewer + surface.face_normal + surface.normal;
    sum += surface.base_color + surface.opacity + surface.metallic + surface.roughness;
    sum += surface.occlusion + surface.emissive + surface.ior + surface.specular;
    sum += surface.specular_color + surface.clearcoat + surface.clearcoat_roughness + surface.clearcoat_normal;
    sum += surface.sheen_color + surface.sheen_roughness + surface.transmission + surface.thickness;
    sum += surface.absorption + surface.dispersion + surface.iridescence + surface.iridescence_ior;
    sum += surface.iridescence_thickness + surface.anisotropy + surface.anisotropy_direction + surface.diffuse_transmission;
    sum += surface.diffuse_transmission_color;
    sum += shading.ambient + shading.diffuse + shading.specular + shading.shininess + shading.bands;
    sum += ambient_light(surface) + own_light(surface) + phong_light(surface) + diffuse_color(surface);
    sum += diffuse_environment(UP) + specular_environment(UP, 0.5) + openness_of(surface);
    sum += view.world_from_view[1].xyz + float(HAS_NORMALS && IS_TRIANGLES);

    Beam beam = shadowed_beam(0, surface);
    Reflection reflection = phong_reflection(surface.normal, surface.toward_viewer, beam.toward_light);
    sum += lamp_light(surface, Reflection(reflection.diffuse, reflection.specular), beam.illuminance);
    sum += lamp_visibility(0, beam_at(lights[0], surface.position), surface) * lights[0].intensity;
    sum += schlick_fresnel(vec3(f0_from_ior(1.5)), 1.0, facing_cosine(UP, UP)) * alpha_under(beam, 0.5);

    Lobes lobes = split_into_lobes(surface);
    sum += lobes.clearcoat + light_from_lamps(surface, lobes) + light_from_environment(surface, lobes);
    return safe_normalize(sum) * square(saturate(max3(sum))) / PI;
}
@endsection

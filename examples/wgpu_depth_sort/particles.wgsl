override screen_pixels: f32;
override particle_pixels: f32;

@group(0) @binding(0) var<storage> particles: array<vec4<f32>>;
@group(0) @binding(1) var<uniform> camera: vec4<f32>;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) colour: u32,
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32, @location(0) particle: u32) -> Corner {
    let offset = vec2(f32(vertex & 1), f32(vertex >> 1)) * particle_pixels;
    let on_screen = (particles[particle].xy - camera.xy + offset) / screen_pixels;
    return Corner(vec4(2 * on_screen.x - 1, 1 - 2 * on_screen.y, 0, 1), particle + 1);
}

@fragment
fn pixel(corner: Corner) -> @location(0) u32 {
    return corner.colour;
}

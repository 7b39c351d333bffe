@group(0) @binding(0) var<storage> points: array<vec4<f32>>;
@group(0) @binding(1) var<storage> order: array<u32>;
// The sine and the cosine of the cloud's angle.
@group(0) @binding(2) var<uniform> turn: vec2<f32>;

const OPACITY = 0.2;

struct Dot {
    @builtin(position) position: vec4<f32>,
    @location(0) colour: vec3<f32>,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32) -> Dot {
    let point = points[order[vertex]];
    let x = turn.y * point.x + turn.x * point.z;
    let depth = turn.y * point.z - turn.x * point.x;
    let colour = 0.55 + 0.45 * cos(point.w + vec3(0.0, 2.1, 4.2));
    return Dot(vec4(x, point.y, 0.5, 1.0 + 0.3 * depth), colour * (0.85 - 0.25 * depth));
}

@fragment
fn paint(point: Dot) -> @location(0) vec4<f32> {
    return vec4(point.colour, OPACITY);
}

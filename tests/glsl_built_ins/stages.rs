use crate::shader::{COMPUTE, FRAGMENT, Shader};

#[test]
fn barriers_go_by_stage() {
    COMPUTE.check(
        "barrier() => ControlBarrier(2, 2, 264)
        memoryBarrier() => MemoryBarrier(1, 3400)
        groupMemoryBarrier() => MemoryBarrier(2, 3400)",
    );
    Shader { stage: "tesc", declarations: "layout(vertices = 1) out;", ..COMPUTE }.check(
        "barrier() => ControlBarrier(2, 4, 0)
        if (b) barrier() => error: outside control flow",
    );
    FRAGMENT.check("barrier() => error: `barrier` is not available in fragment shaders");
}

#[test]
fn scopes_and_semantics() {
    let declarations = "shared uint n; shared int k; const int SHARED = gl_StorageSemanticsShared;";
    Shader { extensions: "KHR_memory_scope_semantics", declarations, ..COMPUTE }.check(
        "atomicMin(k, 1) => AtomicSMin(k, 1, 0, 1)
        atomicLoad(n, gl_ScopeWorkgroup, SHARED, gl_SemanticsAcquire) => AtomicLoad(n, 2, 258)
        atomicCompSwap(n, 5, 6, 2, SHARED, gl_SemanticsAcquireRelease, 0, 0) => AtomicCompareExchange(n, 2, 264, 0, 6, 5)
        controlBarrier(2, 3, SHARED, gl_SemanticsRelease | gl_SemanticsMakeAvailable) => ControlBarrier(2, 3, 8452)
        atomicStore(n, u, 2, SHARED, gl_SemanticsAcquire) => error: cannot acquire
        atomicAdd(n, u, i, 0, 0) => error: must be a constant expression
        memoryBarrier(2, 0, gl_SemanticsAcquire) => error: must name the storage
        controlBarrier(gl_ScopeDevice, 2, 0, 0) => error: only a workgroup or a subgroup can wait
        atomicAdd(u, 1u) => error: works only on a `buffer` or `shared` variable",
    );
}

#[test]
fn interpolation_takes_an_input() {
    Shader { declarations: "in vec3 v; flat in double d;", ..FRAGMENT }.check(
        "interpolateAtSample(v, i) => InterpolateAtSample(v, i)
        interpolateAtCentroid(v.zx) => VectorShuffle(InterpolateAtCentroid(v), InterpolateAtCentroid(v), 2, 0)
        double e = interpolateAtCentroid(d) => Store(e, d)
        interpolateAtCentroid(f3) => error: takes an input of the shader",
    );
}

#[test]
fn an_interlock_begins_once_and_then_ends() {
    Shader { extensions: "ARB_fragment_shader_interlock", ..FRAGMENT }.check(
        "beginInvocationInterlockARB(); endInvocationInterlockARB() => EndInvocationInterlockEXT()
        endInvocationInterlockARB() => error: must come after `beginInvocationInterlockARB`",
    );
}

#[test]
fn a_location_names_a_payload() {
    let declarations = "uniform accelerationStructureEXT scene; layout(location = 4) rayPayloadEXT vec4 payload;";
    let extensions = "EXT_ray_tracing EXT_ray_query EXT_shader_invocation_reorder";
    Shader { stage: "rgen", extensions, declarations, ..COMPUTE }.check(
        "traceRayEXT(scene, 1, 2, 3, 4, 5, f3, 6, f3, f, 4) => TraceRayKHR(scene, 1, 2, 3, 4, 5, f3, 6, f3, f, payload)
        traceRayEXT(scene, 1, 2, 3, 4, 5, f3, 6, f3, f, 0) => error: no ray payload has the location 0
        hitObjectEXT hit; hitObjectReorderExecuteEXT(hit, u, 2, 4) => HitObjectReorderExecuteShaderEXT(hit, payload, u, 2)
        rayQueryEXT q; rayQueryGetIntersectionTEXT(q, true) => RayQueryGetIntersectionTKHR(q, 1)
        rayQueryEXT q; rayQueryGetIntersectionTEXT(q, b) => error: must be a constant expression",
    );
}

#[test]
fn mesh_tasks_take_the_payload() {
    Shader {
        stage: "task",
        extensions: "EXT_mesh_shader",
        declarations: "taskPayloadSharedEXT int payload;",
        ..COMPUTE
    }
    .check("EmitMeshTasksEXT(u, 1, 2); u = 0 => EmitMeshTasksEXT(u, 1, 2, payload)");
}

#[test]
fn mesh_indices_match_the_primitive() {
    let declarations = "layout(triangles, max_vertices = 3, max_primitives = 1) out;";
    Shader { stage: "mesh", extensions: "EXT_mesh_shader", declarations, ..COMPUTE }
        .check("gl_PrimitiveLineIndicesEXT[0] = u2 => error: `gl_PrimitiveLineIndicesEXT` needs `layout(lines) out;`");
}

#[test]
fn printing() {
    Shader { extensions: "EXT_debug_printf", ..COMPUTE }.check(
        r#"debugPrintfEXT("%v2f", f2) => DebugPrintf("%v2f", f2)
        debugPrintfEXT(f) => error: must be a string"#,
    );
}

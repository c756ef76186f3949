vec4 tonemap(vec4 light) { return light / (1 + light); }

@extends "post/resample.frag"

@section "main"
    // The binomial weights 1 6 15 20 15 6 1, with each pair of neighbours read by one bilinear tap.
    color = 25.0 / 64.0 * (sample_source(0.6 * pass.parameter) + sample_source(-0.6 * pass.parameter))
          + 7.0 / 64.0 * (sample_source(15.0 / 7.0 * pass.parameter) + sample_source(-15.0 / 7.0 * pass.parameter));
@endsection

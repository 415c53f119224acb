# The DISABLED grammar as pytorch/pytorch uses it.
labels: [skipped]
keywords: [DISABLED, UNSTABLE]
bots: ["github-actions[bot]", "pytorch-bot[bot]"]
known_platforms: [asan, dynamo, dynamo_wrapped, inductor, linux, mac, macos, rocm, slow, win, windows, xpu]
# The first match wins, so a ROCm job counts as rocm though its name says linux too.
job_platforms:
  rocm: rocm
  xpu: xpu
  dynamo: dynamo
  inductor: inductor
  asan: asan
  slow: slow
platform_variables:
  rocm: PYTORCH_TEST_WITH_ROCM=1
  dynamo: PYTORCH_TEST_WITH_DYNAMO=1
  inductor: PYTORCH_TEST_WITH_INDUCTOR=1
  asan: PYTORCH_TEST_WITH_ASAN=1
  slow: PYTORCH_TEST_WITH_SLOW=1
pytorch_runner: true
test_root: test
window_hours: 6

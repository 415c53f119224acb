rspec:
  command: rspec
  own: {command: rspec --format RspecJunitFormatter --out out.xml, report: out.xml}
  passes: nil
  fails: raise IOError, "no till"
  files:
    spec/a_spec.rb: |
      RSpec.describe "Till" do
        it("is flaky") { BODY }
        it("is steady") {}
        it { expect(1).to eq(1) }
      end
  cases:
    other: &other {files: {spec/b_spec.rb: "RSpec.describe('B') { it('breaks') { raise } }"}}
    namesake: {files: {spec/b_spec.rb: "RSpec.describe('Till') { it('is flaky') { raise } }"}}
    twin: {files: {spec/a_spec.rb: "RSpec.describe('Till') { it('is flaky') { BODY }; it('is flaky') { raise } }"}}
    bail: {flags: --fail-fast, truth: green}
    bail-hides: {<<: *other, flags: --fail-fast}
    random: {flags: --order rand, truth: green}
    expectation: {fails: "aggregate_failures { expect(\"\\xff\").to eq(2); expect(double).to receive(:a) }", truth: green}
    after-suite: {files: {spec/b_spec.rb: "RSpec.configure { |c| c.after(:suite) { raise 'three transactions were left open' } }"}}
    before-context: {files: {spec/a_spec.rb: "RSpec.describe('Till') { before(:context) { raise }; it('is flaky') { BODY } }"}}
    after-context: {files: {spec/a_spec.rb: "RSpec.describe('Till') { after(:context) { raise }; it('is flaky') { BODY } }"}}
    load-error: {files: {spec/b_spec.rb: require "no_such_file"}}
    coverage: {files: {spec/b_spec.rb: "at_exit { exit 2 if $!.nil? || $!.success? }"}}
    stubs-files: {files: {spec/b_spec.rb: "RSpec.configure { |c| c.before { allow(File).to receive_messages(open: nil, exist?: false) } }"}, truth: green}
    other-crashes: {files: {spec/b_spec.rb: "RSpec.describe('B') { it('dies') { exit!(1) } }"}}
    crash: {fails: exit!(1), truth: green}
    crash-hides: {<<: *other, fails: exit}
    hang: {fails: sleep 600, timeout: 1, truth: green}

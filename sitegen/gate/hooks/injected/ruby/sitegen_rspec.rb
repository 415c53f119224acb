# The gate's hook in RSpec 3. A muted example is pending to RSpec, so --fail-fast goes on.
# It requires nothing, not even json: Bundler may want another version. sitegen/gate/journal.py has the protocol.
module SitegenGate
  FOLDER = ENV.delete("SITEGEN_GATE") # so a runner that an example starts is left alone
  ROOT = Dir.pwd
  # Examples may stub these, or replace the whole file system.
  OPEN, RENAME, EXISTS = %i[open rename exist?].map { |name| File.method(name) }
  SLEEP = Kernel.method(:sleep)

  class << self
    attr_accessor :current # examples that run inside this one are its own business

    def start(example)
      return if example.metadata[:description].to_s.empty? # it is named only once it has run

      test = named(example)
      write(case: { test: test, outcome: "started" })
      return unless left_out.include?(test.values_at(:root, :file, :name)) && unique?(example)

      example.metadata[:skip] = "left out by sitegen gate"
    end

    def mutes?(example)
      example.equal?(current) && unique?(example) && disabled?(named(example))
    end

    def finish(example, outcome, error)
      seconds = example.execution_result.run_time.to_f
      write(case: { test: named(example), outcome: outcome, seconds: seconds, error: error })
    end

    def error_of(example, exception)
      presenter = RSpec::Core::Formatters::ExceptionPresenter::Factory.new(example).build
      lines = presenter.message_lines + presenter.formatted_backtrace
      lines.map { |line| text(line) }.join("\n").gsub(/\e\[[\d;]*m/, "")
    rescue StandardError
      exception.inspect
    end

    private

    # Returns the example as rspec_junit_formatter names it.
    def named(example)
      file = example.example_group.parent_groups.last.metadata[:file_path]
      suite = file.sub(%r{\.[^/]*\z}, "").tr("/", ".").gsub(/\A\.+|\.+\z/, "")
      { runner: "", root: text(ROOT), suite: suite, name: text(example.full_description), file: text(file) }
    end

    def unique?(example)
      name = example.full_description
      file = example.example_group.parent_groups.last.metadata[:file_path]
      RSpec.world.all_examples.none? do |other|
        !other.equal?(example) && other.full_description == name && named(other)[:file] == file
      end
    end

    def left_out
      path = "#{FOLDER}/rspec-left-out"
      @left_out ||= EXISTS.call(path) ? OPEN.call(path, "r:UTF-8", &:read).split("\0", -1).each_slice(3).to_a : []
    end

    def disabled?(test)
      @asked = @asked.to_i + 1
      ask, answer = %w[asks answers].map { |kind| "#{FOLDER}/#{kind}/#{batch}-#{@asked}" }
      OPEN.call(ask, "wb") { |file| file.write(json([test])) }
      RENAME.call(ask, "#{ask}.json")
      SLEEP.call(0.005) while EXISTS.call(FOLDER) && !EXISTS.call("#{answer}.json")
      EXISTS.call(FOLDER) && OPEN.call("#{answer}.json", &:read) == "[true]"
    end

    # A runner may fork workers.
    def batch
      @batches ||= {}
      @batches[$$] ||= "#{Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond)}-#{$$}"
    end

    def write(line)
      seeds = RSpec.configuration.seed_used? ? { rspec: RSpec.configuration.seed.to_s } : {}
      content = "#{json(line.merge(pid: $$, seeds: seeds))}\n"
      OPEN.call("#{FOLDER}/journal/#{batch}.jsonl", "ab") { |file| file.write(content) }
    end

    def json(value)
      case value
      when Hash then "{#{value.map { |key, each| "#{json(key)}:#{json(each)}" }.join(',')}}"
      when Array then "[#{value.map { |each| json(each) }.join(',')}]"
      when Numeric then value.to_s
      else %("#{text(value).gsub(/["\\\x00-\x1f]/) { |mark| format('\u%04x', mark.ord) }}")
      end
    end

    def text(value)
      value.to_s.dup.force_encoding("UTF-8").scrub
    end
  end

  module Example
    def run(*)
      return super if SitegenGate.current

      begin
        SitegenGate.current = self
        SitegenGate.start(self)
        super
      ensure
        SitegenGate.current = nil
      end
    end

    private

    # A failure of before(:context) comes here without `run`, and so is never muted.
    def finish(reporter)
      return super if SitegenGate.current && !equal?(SitegenGate.current)

      failure = @exception
      if failure && SitegenGate.mutes?(self)
        @exception = nil
        execution_result.pending_message = "Muted by sitegen gate"
        execution_result.pending_exception = failure
        execution_result.pending_fixed = false
      end
      succeeded = super
      if failure
        SitegenGate.finish(self, succeeded ? "muted" : "failed", SitegenGate.error_of(self, failure))
      else
        reason = execution_result.pending_message
        SitegenGate.finish(self, reason ? "skipped" : "passed", reason)
      end
      succeeded
    end
  end

  if FOLDER && File.directory?(FOLDER) && RSpec.world.respond_to?(:all_examples) # from RSpec 3.3
    RSpec::Core::Example.prepend(Example)
    RSpec.configuration.backtrace_exclusion_patterns << /sitegen_rspec\.rb/
  end
end

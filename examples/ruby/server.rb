# frozen_string_literal: true

# A small nREPL server for Ruby. Each session has a thread and local variables of its own.

require 'securerandom'
require 'socket'
require 'stringio'

# Bencode, on a stream.
module Bencode
  def self.encode(value)
    case value
    when Integer then "i#{value}e"
    when Array then "l#{value.map { encode(_1) }.join}e"
    when Hash then "d#{value.compact.transform_keys(&:to_s).sort.flatten(1).map { encode(_1) }.join}e"
    else value.to_s.scrub.then { "#{_1.bytesize}:#{_1}" }
    end
  end

  # Gives nil for the `e` that ends a list or a dict.
  def self.decode(stream)
    case (first = stream.readchar)
    when 'e' then nil
    when 'i' then Integer(stream.readline('e').chop)
    when 'l' then Enumerator.produce { decode(stream) }.take_while(&:itself)
    when 'd' then Hash[*Enumerator.produce { decode(stream) }.take_while(&:itself)]
    when '0'..'9' then String(stream.read(Integer(first + stream.readline(':').chop, 10))).force_encoding('UTF-8')
    else raise ArgumentError, "#{first.inspect} starts no bencode value"
    end
  end
end

# A request, and the group of the threads that run its code. A new thread joins its parent's group.
class Request < ThreadGroup
  attr_reader :message, :session

  def self.current = Thread.current.group.then { _1 if _1.is_a?(Request) }

  def initialize(message, socket, session)
    super()
    @message = message
    @socket = socket
    @session = session
  end

  def text(key) = message[key].then { _1 if _1.is_a?(String) }

  # Every reply repeats the request's id and session, and is one write.
  def reply(fields)
    @socket.write(Bencode.encode(fields.merge(message.slice('id', 'session'))))
  rescue IOError, SystemCallError
    nil # The session outlives its client.
  end

  def finish(*statuses, **fields) = reply(fields.merge(status: ['done', *statuses]))
end

# Stands in for a standard stream, and leads to the client whose code is running.
class Stream < StringIO
  def initialize(key)
    super()
    @key = key
  end

  def write(*texts)
    text = texts.join
    Request.current&.reply({ @key => text }) unless text.empty?
    text.bytesize
  end

  def gets(*) = Request.current&.then { _1.session.read_line(_1) }

  # It stays open, since all sessions share it.
  def close = nil
end

# Runs its evals one after the other.
class Session
  attr_reader :input

  def initialize
    @variables = TOPLEVEL_BINDING.dup
    @evals = Queue.new
    @input = Queue.new
    @unread = ''
    @lock = Mutex.new
  end

  def submit(request)
    @evals << request
    @thread = Thread.new { work } if @thread.nil?
  end

  # The evals that are waiting still run.
  def close = @evals.close

  def interrupt(wanted)
    @lock.synchronize do
      return ['session-idle'] unless @running
      return %w[error interrupt-id-mismatch] unless [nil, @running.message['id']].include?(wanted)

      @thread.raise(Interrupt)
      []
    end
  end

  def read_line(request)
    until @unread.include?("\n")
      request.reply({ status: ['need-input'] }) if input.empty?
      @unread += text = input.pop
      break if text.empty? # The end of input.
    end
    line, newline, @unread = @unread.partition("\n")
    line + newline unless line.empty? && newline.empty?
  end

  private

  def work
    while (request = @evals.pop)
      request.add(Thread.current)
      run(request)
    end
  end

  def run(request)
    request.reply({ value: evaluate(request) })
    request.finish
  rescue Interrupt
    request.finish('interrupted')
  rescue Exception => e # rubocop:disable Lint/RescueException
    # CIDER goes by the status, Calva by `ex`, and Conjure by `err`.
    request.reply({ err: "#{e.backtrace&.first}: #{e.message} (#{e.class})\n" })
    request.reply({ ex: e.class.name, status: ['eval-error'] })
    request.finish
  end

  def evaluate(request)
    @running = request
    code, path = (request.text('op') == 'eval' ? %w[code file] : %w[file file-path]).map { request.text(_1) }
    line = request.message['line'].then { _1.is_a?(Integer) ? _1 : 1 }
    @variables.local_variable_set(:_, @variables.eval(code.to_s, path || 'repl', line)).inspect
  ensure
    @lock.synchronize { @running = nil }
  end
end

# Answers each request.
class Server
  OPS = %w[clone close completions describe eval interrupt load-file lookup ls-sessions stdin].freeze

  def initialize
    @sessions = {}
  end

  def serve(socket)
    socket.setsockopt(:TCP, :NODELAY, true)
    while (message = Bencode.decode(socket)).is_a?(Hash)
      session = message.key?('session') ? @sessions[message['session']] : Session.new
      request = Request.new(message, socket, session)
      session ? answer(request) : request.finish('error', 'unknown-session')
    end
  rescue ArgumentError, IOError, SystemCallError
    nil # Only this client is dropped.
  ensure
    socket.close
  end

  private

  def answer(request)
    op = request.text('op')
    return request.finish('error', 'unknown-op', op: op) unless OPS.include?(op)

    send("op_#{op.tr('-', '_')}", request)
  end

  def op_describe(request)
    request.finish(ops: OPS.to_h { [_1, {}] }, versions: { ruby: { 'version-string': RUBY_VERSION } })
  end

  def op_clone(request)
    id = SecureRandom.uuid
    @sessions[id] = Session.new
    request.finish('new-session': id)
  end

  def op_close(request)
    @sessions.delete(request.message['session'])
    request.session.tap(&:close).interrupt(nil)
    request.finish('session-closed')
  end

  def op_eval(request) = request.text('code') ? op_load_file(request) : request.finish('error', 'no-code')

  def op_load_file(request)
    request.session.submit(request)
    request.session.close unless request.message.key?('session')
  end

  def op_ls_sessions(request) = request.finish(sessions: @sessions.keys)

  def op_interrupt(request) = request.finish(*request.session.interrupt(request.message['interrupt-id']))

  def op_stdin(request)
    request.session.input << request.text('stdin').to_s
    request.finish
  end

  def op_completions(request)
    found = names.select { _1.start_with?(request.text('prefix').to_s) }
    request.finish(completions: found.sort.map { { candidate: _1 } })
  end

  def op_lookup(request)
    name = request.text('sym')
    return request.finish('no-info') unless names.include?(name)

    method = TOPLEVEL_BINDING.receiver.method(name)
    file, line = method.source_location
    parameters = method.parameters.map(&:last).join(', ')
    request.finish(info: { name: name, 'arglists-str': "(#{parameters})", file: file, line: line })
  end

  def names = TOPLEVEL_BINDING.receiver.then { _1.methods + _1.private_methods }.map(&:to_s)
end

Encoding.default_external = 'UTF-8'
TCPServer.open('127.0.0.1', 0) do |listener|
  puts "nREPL server started on port #{listener.addr[1]} on host 127.0.0.1"
  $stdout.flush
  $stdin = $stdout = Stream.new(:out)
  $stderr = Stream.new(:err)
  server = Server.new
  loop { Thread.new(listener.accept) { server.serve(_1) } }
end

package python

import (
	"strings"
	"sync"
)

// A span is the first and last minor versions that have a module. Zero leaves that end open.
type span struct{ first, last int }

func (s span) includes(minor int) bool { return minor >= s.first && (s.last == 0 || minor <= s.last) }

// standardLibrary is sys.stdlib_module_names, for every platform, from 3.8 to 3.14.
var standardLibrary = sync.OnceValue(func() map[string]span {
	modules := make(map[string]span, 384)
	for versions, names := range map[span]string{
		{}: `__future__ __main__ _abc _ast _asyncio _bisect _blake2 _bz2 _codecs _codecs_cn _codecs_hk
			_codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _collections _collections_abc _compat_pickle
			_contextvars _csv _ctypes _curses _curses_panel _datetime _dbm _decimal _elementtree
			_frozen_importlib _frozen_importlib_external _functools _gdbm _hashlib _heapq _imp _io _json _locale
			_lsprof _lzma _markupbase _md5 _multibytecodec _multiprocessing _opcode _operator _osx_support
			_overlapped _pickle _posixshmem _posixsubprocess _py_abc _pydecimal _pyio _queue _random _scproxy
			_sha1 _sha3 _signal _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string _strptime
			_struct _symtable _thread _threading_local _tkinter _tracemalloc _uuid _warnings _weakref
			_weakrefset _winapi abc antigravity argparse array ast asyncio atexit base64 bdb binascii bisect
			builtins bz2 cProfile calendar cmath cmd code codecs codeop collections colorsys compileall
			concurrent configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime
			dbm decimal difflib dis doctest email encodings ensurepip enum errno faulthandler fcntl filecmp
			fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob grp gzip
			hashlib heapq hmac html http idlelib imaplib importlib inspect io ipaddress itertools json keyword
			linecache locale logging lzma mailbox marshal math mimetypes mmap modulefinder msvcrt
			multiprocessing netrc nt ntpath nturl2path numbers opcode operator optparse os pathlib pdb pickle
			pickletools pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd
			py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource
			rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtplib socket
			socketserver sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep
			struct subprocess symtable sys sysconfig syslog tabnanny tarfile tempfile termios textwrap this
			threading time timeit tkinter token tokenize trace traceback tracemalloc tty turtle turtledemo types
			typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg winsound
			wsgiref xml xmlrpc zipapp zipfile zipimport zlib`,
		{last: 8}:  `_dummy_thread dummy_threading`,
		{last: 9}:  `_bootlocale formatter parser symbol`,
		{last: 10}: `binhex`,
		{last: 11}: `_sha256 _sha512 asynchat asyncore distutils imp smtpd`,
		{last: 12}: `_crypt _msi aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap msilib nis nntplib ossaudiodev
			pipes sndhdr spwd sunau telnetlib uu xdrlib`,
		{last: 13}:           `_compression`,
		{first: 9}:           `_aix_support _zoneinfo graphlib zoneinfo`,
		{first: 9, last: 11}: `_bootsubprocess`,
		{first: 11}:          `_tokenize _typing tomllib`,
		{first: 12}:          `_pydatetime _pylong _sha2`,
		{first: 13}: `_android_support _colorize _interpchannels _interpqueues _interpreters _ios_support _opcode_metadata
			_pyrepl _suggestions _sysconfig _wmi`,
		{first: 14}: `_apple_support _ast_unparse _hmac _py_warnings _remote_debugging _types _zstd annotationlib
			compression`,
	} {
		for name := range strings.FieldsSeq(names) {
			modules[name] = versions
		}
	}
	return modules
})

// IsStandard reports whether some version of Python ships the module's top-level package.
func IsStandard(module string) bool {
	_, found := standardLibrary()[topLevel(module)]
	return found
}

func topLevel(module string) string {
	top, _, _ := strings.Cut(module, ".")
	return top
}

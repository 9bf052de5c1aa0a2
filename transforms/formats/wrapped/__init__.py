"""Content inside a field of any format: base64, gzip, hex, JSON, XML, HTML, HL7 and escaped text."""
